// Package rtf splits Rich Text into tokens, as forgivingly as Word does.
package rtf

import (
	"bytes"
	"encoding/hex"
	"iter"
	"strconv"
)

// Recognise reports whether head starts Rich Text. Word asks for no more.
func Recognise(head []byte) bool { return bytes.HasPrefix(head, []byte(`{\rt`)) }

// A Kind is a kind of token.
type Kind int

// The kinds of token.
const (
	Open   Kind = iota // of a group
	Close              // of a group
	Word               // a control word or symbol
	Text               // with escapes undone
	Binary             // what follows \bin
)

// A Token is a piece of a document.
type Token struct {
	Kind Kind
	// Data is the text, the bytes, or the name of the control word.
	Data []byte
	// Number is a control word's parameter. One without has 1, which means "on".
	Number int
	// Depth counts the groups around it. A brace is inside its own group.
	Depth int
}

// Tokens yields every token of data.
func Tokens(data []byte) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for rest, depth := data, 0; len(rest) > 0; {
			var t Token
			switch rest[0] {
			case '\r', '\n':
				rest = rest[1:]
				continue
			case '{':
				depth++
				t.Kind, rest = Open, rest[1:]
			case '}':
				t.Kind, rest = Close, rest[1:]
			case '\\':
				t, rest = control(rest[1:])
			default:
				n := span(rest, func(b byte) bool { return b != '{' && b != '}' && b != '\\' && b != '\r' && b != '\n' })
				t, rest = Token{Kind: Text, Data: rest[:n]}, rest[n:]
			}
			if t.Depth = depth; t.Kind == Close {
				depth--
			}
			if !yield(t) {
				return
			}
		}
	}
}

// control reads what follows a backslash.
func control(data []byte) (Token, []byte) {
	letters := span(data, func(b byte) bool { return b|0x20-'a' < 26 })
	switch {
	case len(data) == 0:
		return Token{Kind: Text}, nil
	case data[0] == '\'' && len(data) >= 3:
		char, _ := hex.AppendDecode(nil, data[1:3]) // a bad escape stands for nothing
		return Token{Kind: Text, Data: char}, data[3:]
	case data[0] == '\\' || data[0] == '{' || data[0] == '}':
		return Token{Kind: Text, Data: data[:1]}, data[1:]
	case letters == 0:
		return Token{Kind: Word, Data: data[:1]}, data[1:]
	}
	t, rest := Token{Kind: Word, Data: data[:letters], Number: 1}, data[letters:]
	if n := span(rest, func(b byte) bool { return b == '-' || b-'0' <= 9 }); n > 0 {
		t.Number, _ = strconv.Atoi(string(rest[:n])) // nonsense counts as 0
		rest = rest[n:]
	}
	rest = bytes.TrimPrefix(rest, []byte(" "))
	if string(t.Data) == "bin" {
		n := min(max(t.Number, 0), len(rest))
		return Token{Kind: Binary, Data: rest[:n]}, rest[n:]
	}
	return t, rest
}

func span(data []byte, in func(byte) bool) (n int) {
	for n < len(data) && in(data[n]) {
		n++
	}
	return n
}
