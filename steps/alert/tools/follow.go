package tools

import (
	"context"
	"io"

	"github.com/casebook/casebook/internal/alert/detect"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/steps/alert/internal/calls"
)

func followActors(ctx context.Context, call *runtime.Call, q calls.FollowQuery) (found calls.Followed, err error) {
	follower := detect.NewFollower(q.Leads)
	defer follower.Close()
	logs := newRereading(call, q.Reading)
	for _, log := range q.Logs {
		if err := logs.read(ctx, log.Source, func(content io.ReaderAt, size int64, options detect.Options) ([]string, error) {
			return follower.Read(ctx, content, size, log.File.Name, options, log.OnlyRequests)
		}); err != nil {
			return found, err
		}
	}
	if found.Result, err = follower.Result(ctx); err != nil {
		return found, err
	}
	found.Unread = logs.unread
	for quote := range found.Quotes() {
		logs.cite(quote)
		quote.Text = "" // the evidence has it
	}
	return found, nil
}
