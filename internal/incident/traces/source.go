package traces

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/casebook/casebook/internal/base/text"
)

// A source feeds a decoder, bounds what it holds, and turns its offsets into
// lines.
type source struct {
	ctx context.Context
	r   io.Reader
	dec *jsontext.Decoder
	// read counts the bytes handed over, and breaks are the offsets of the line
	// endings among them that advance has not passed.
	read   int64
	breaks []int64
	// line counts those that it has.
	line int
}

func (s *source) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	if s.read-s.dec.InputOffset() > MaxValue {
		return 0, errLongValue
	}
	s.advance(s.dec.InputOffset() - MaxValue)
	n, err := s.r.Read(p)
	for at := 0; ; at++ {
		i := bytes.IndexByte(p[at:n], '\n')
		if i < 0 {
			break
		}
		at += i
		s.breaks = append(s.breaks, s.read+int64(at))
	}
	s.read += int64(n)
	return n, err
}

// advance moves line on to the one that holds offset.
func (s *source) advance(offset int64) {
	for len(s.breaks) > 0 && s.breaks[0] < offset {
		s.breaks = s.breaks[1:]
		s.line++
	}
}

// explain restates an error with its line, and without the decoder's terms.
func (s *source) explain(err error) error {
	syntax, malformed := errors.AsType[*jsontext.SyntacticError](err)
	meaning, misfit := errors.AsType[*json.SemanticError](err)
	switch {
	case errors.Is(err, errLongValue):
		s.advance(s.dec.InputOffset())
		err = errLongValue
	case errors.Is(err, io.ErrUnexpectedEOF):
		s.advance(s.read - 1)
		err = errors.New("the file is cut short: export it again")
	case malformed:
		s.advance(syntax.ByteOffset)
		err = fmt.Errorf("not valid JSON: %w", syntax.Err)
	case misfit:
		s.advance(meaning.ByteOffset)
		err = fmt.Errorf("%s has the wrong type for OTLP JSON or Jaeger JSON", text.Clip(text.Line(string(meaning.JSONPointer)), maxName))
	}
	return fmt.Errorf("line %d: %w", s.line+1, err)
}
