package tools

import (
	"context"
	"io"

	"github.com/casebook/casebook/internal/alert/detect"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/internal/calls"
)

// matchTogether runs the correlation rules over several logs as one.
func matchTogether(ctx context.Context, call *runtime.Call, detector *detect.Detector, q calls.MatchQuery) (found calls.Matches, err error) {
	joint := detector.NewJointScan()
	defer joint.Close()
	logs := newRereading(call, q.Reading)
	for _, source := range q.Together {
		if err := logs.read(ctx, source, func(content io.ReaderAt, size int64, options detect.Options) ([]string, error) {
			return joint.Read(ctx, content, size, source.File.Name, options)
		}); err != nil {
			return found, err
		}
	}
	if found.Digest, err = joint.Result(ctx); err != nil {
		return found, err
	}
	for _, file := range logs.unread {
		found.Digest.Gaps = append(found.Digest.Gaps, file+" could not be read again, so its counts were not added to the other files'")
	}
	for quote := range found.Digest.Quotes() {
		logs.cite(quote)
	}
	found.Tallies = map[string]artifacts.EvidenceID{}
	for _, g := range found.Digest.Groups {
		found.Tallies[calls.GroupKey(g)] = call.Cite(artifacts.Evidence{Kind: "match_count", Value: tally(g), Source: "the logs together"})
	}
	return found, nil
}
