package tools

import (
	"context"
	"fmt"
	"strings"

	"github.com/casebook/casebook/internal/alert/detect"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/internal/calls"
)

func followActors(ctx context.Context, call *runtime.Call, q calls.FollowQuery) (found calls.Followed, err error) {
	follower := detect.NewFollower(q.Leads)
	defer follower.Close()
	digests := map[string]string{} // of the files, by the names of their streams
	for _, log := range q.Logs {
		options, err := reading(q.Reading, log.Source)
		if err != nil {
			return found, err
		}
		content, err := open(ctx, log.Source, call.Retry)
		if err != nil {
			found.Unread = append(found.Unread, fmt.Sprintf("%s (%v)", log.File.Name, err))
			call.Partial()
			continue
		}
		streams, err := follower.Read(ctx, content, content.Size(), log.File.Name, options, log.OnlyRequests)
		if _ = content.Close(); err != nil { // it was only read
			return found, err
		}
		for _, stream := range streams {
			digests[stream] = content.File.SHA256
		}
	}
	if found.Result, err = follower.Result(ctx); err != nil {
		return found, err
	}
	for quote := range found.Quotes() {
		stream := quote.Source[:strings.LastIndexByte(quote.Source, ':')]
		quote.Evidence = call.Cite(artifacts.Evidence{Kind: "log_line", Value: quote.Text, Source: quote.Source, Digest: digests[stream]})
		quote.Text = "" // the evidence has it
	}
	return found, nil
}
