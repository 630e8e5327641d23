package tools

import (
	"context"
	"crypto/md5"
	"crypto/sha1"
	"encoding/hex"
	"io"
	"path"
	"slices"

	"github.com/casebook/casebook/internal/alert/detect"
	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/inputs"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	"github.com/casebook/casebook/steps/alert"
	"github.com/casebook/casebook/steps/alert/internal/calls"
)

// logName matches what logs and exports are called, and any name with no extension.
// Logs often name each other, as when one is rotated, and that is no lead.
var logName = text.Pattern(`(?i)(^[^.]*|\.(log|txt|[ct]sv|(nd)?jsonl?|xml|evtx|out|err))([.-]\d+)*(\.(gz|bz2|xz|zst))?$`)

// An alias is one thing that a log may call a file.
type alias struct {
	file   artifacts.File
	word   string
	isHash bool
}

func findMentions(ctx context.Context, call *runtime.Call, q calls.MentionQuery) (calls.Mentions, error) {
	var aliases []alias
	for _, source := range q.Files {
		file := source.File
		for _, hash := range hashes(ctx, file) {
			aliases = append(aliases, alias{file, hash, true})
		}
		if name := path.Base(file.Name); source.Sample || !logName().MatchString(name) {
			aliases = append(aliases, alias{file, name, false}) // a path ends in it
		}
	}
	words := slices.Clone(q.Words)
	for _, a := range aliases {
		words = append(words, a.word)
	}
	slices.Sort(words)
	words = slices.Compact(words)

	found := calls.Mentions{ByFile: map[string]calls.Mention{}, ByWord: map[string]calls.Mention{}}
	for _, log := range q.Logs {
		lines, err := mentionsIn(ctx, log, q.Reading, words, call.Retry)
		if ctx.Err() != nil {
			return found, ctx.Err()
		} else if err != nil {
			call.Partial()
			found.Unread = append(found.Unread, log.File.Name)
		}
		cite := func(line detect.PivotEvent) calls.Mention {
			return calls.Mention{Time: line.Time, Evidence: call.Cite(artifacts.Evidence{Kind: "log_line", Value: line.Text, Source: line.Source, Digest: log.File.SHA256})}
		}
		for _, a := range aliases {
			line, named := lines[a.word]
			if best, known := found.ByFile[a.file.Name]; named && a.file != log.File && (!known || a.isHash && !best.ByHash) {
				best = cite(line)
				best.ByHash = a.isHash
				found.ByFile[a.file.Name] = best
			}
		}
		for _, word := range q.Words {
			if line, named := lines[word]; named && found.ByWord[word].Evidence == "" {
				found.ByWord[word] = cite(line)
			}
		}
	}
	return found, nil
}

func mentionsIn(ctx context.Context, log alert.Source, r alert.Reading, words []string, asItIs bool) (map[string]detect.PivotEvent, error) {
	options, err := reading(r, log)
	if err != nil {
		return nil, err
	}
	content, err := open(ctx, log, asItIs)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return detect.FirstMentions(ctx, content, content.Size(), log.File.Name, options, words)
}

// hashes returns a file's SHA-256 and, if it can still be read, its SHA-1 and MD5.
func hashes(ctx context.Context, file artifacts.File) []string {
	if file.SHA256 == "" {
		return nil
	}
	content, err := inputs.Open(ctx, file, false)
	if err != nil {
		return []string{file.SHA256}
	}
	defer content.Close()
	sha1Sum, md5Sum := sha1.New(), md5.New()
	if _, err := io.Copy(io.MultiWriter(sha1Sum, md5Sum), content); err != nil {
		return []string{file.SHA256}
	}
	return []string{file.SHA256, hex.EncodeToString(sha1Sum.Sum(nil)), hex.EncodeToString(md5Sum.Sum(nil))}
}
