package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/casebook/casebook/internal/alert/detect"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert/internal/calls"
)

// matchTogether runs the correlation rules over several logs as one.
func matchTogether(ctx context.Context, call *runtime.Call, detector *detect.Detector, q calls.MatchQuery) (found calls.Matches, err error) {
	joint := detector.NewJointScan()
	defer joint.Close()
	digests := map[string]string{} // of the files, by the names of their streams
	var unread []string
	for _, source := range q.Together {
		options, err := reading(q.Reading, source)
		if err != nil {
			return found, err
		}
		content, err := open(ctx, source, call.Retry)
		if err != nil {
			unread = append(unread, fmt.Sprintf("%s could not be read again, so its counts were not added to the other files' (%v)", source.File.Name, err))
			call.Partial()
			continue
		}
		streams, err := joint.Read(ctx, content, content.Size(), source.File.Name, options)
		if _ = content.Close(); err != nil { // it was only read
			return found, err
		}
		for _, stream := range streams {
			digests[stream] = content.File.SHA256
		}
	}
	if found.Digest, err = joint.Result(ctx); err != nil {
		return found, err
	}
	found.Digest.Gaps, found.Tallies = unread, map[string]artifacts.EvidenceID{}
	for quote := range found.Digest.Quotes() {
		stream := quote.Source[:max(strings.LastIndexByte(quote.Source, ':'), 0)]
		quote.Evidence = call.Cite(artifacts.Evidence{Kind: "log_line", Value: cmp.Or(quote.Text, "(an empty line)"), Source: quote.Source, Digest: digests[stream]})
	}
	for _, g := range found.Digest.Groups {
		found.Tallies[calls.GroupKey(g)] = call.Cite(artifacts.Evidence{Kind: "match_count", Value: tally(g), Source: "the logs together"})
	}
	return found, nil
}
