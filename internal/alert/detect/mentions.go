package detect

import (
	"context"
	"io"
	"slices"

	"github.com/casebook/casebook/internal/alert/sigma/literal"
	"github.com/casebook/casebook/internal/read/logs"
	"github.com/casebook/casebook/internal/read/unpack"
)

// FirstMentions reads one file once, and returns for each of the words that it holds
// the first record with it. A word is matched whole, in any letter case. What cannot be
// read is passed over, since [Detector.Scan] reports it. The error is cancellation.
func FirstMentions(ctx context.Context, r io.ReaderAt, size int64, name string, opt Options, words []string) (map[string]PivotEvent, error) {
	literals := make([]literal.Literal, len(words))
	for i, word := range words {
		literals[i].Text = literal.Fold(word)
	}
	var (
		set    = literal.NewSet(literals)
		first  = map[string]PivotEvent{}
		chunk  logs.Chunk
		found  literal.Found
		folded []byte
		pivot  Pivot
	)
	for member, err := range unpack.Streams(r, size, name, opt.Reference) {
		if err != nil {
			continue
		}
		for splitter := opt.splitter(member); ctx.Err() == nil && splitter.Next(&chunk) == nil; {
			folded = literal.AppendFold(folded[:0], chunk.Bytes())
			wanted := slices.DeleteFunc(slices.Clone(set.Find(folded, &found)), func(i int32) bool { return first[words[i]].Source != "" })
			if len(wanted) == 0 {
				continue // which spares most chunks from being parsed
			}
			for record := range chunk.Records() {
				wanted = slices.DeleteFunc(wanted, func(i int32) bool {
					pivot.word = literals[i].Text
					at, ok := pivot.find(record)
					if ok = ok && opt.covers(record.Time); ok {
						first[words[i]] = PivotEvent{Time: record.Time, Source: source(member.Name, record.Line), Text: masked(roughClip(string(record.Raw), at-quoteBytes/2))}
					}
					return ok
				})
			}
		}
	}
	return first, ctx.Err()
}
