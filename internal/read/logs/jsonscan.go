package logs

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

const (
	maxDepth  = 64    // of nested JSON
	maxPath   = 512   // bytes in the dotted name of a nested object
	maxFields = 16384 // in one record
)

// flatten adds the leaves of the JSON value at b[i] as fields, and returns the
// index after it, or -1 if it is malformed or past a limit.
func (r *Record) flatten(b []byte, i int, path, name string, depth int) int {
	switch at(b, i) {
	case '"':
		end, escaped := stringEnd(b, i+1)
		if end < 0 {
			return -1
		}
		r.fields = append(r.fields, field{path: path, name: name, value: b[i+1 : end], escaped: escaped})
		return end + 1
	case '{':
		if depth > 0 {
			path = view(r.join(path, name, "."))
		}
		return r.flattenObject(b, i+1, path, depth+1)
	case '[':
		return r.flattenArray(b, i+1, path, name, depth+1)
	}
	end := i
	for end < len(b) && b[end] > ' ' && b[end] != ',' && b[end] != '}' && b[end] != ']' {
		end++
	}
	switch literal := b[i:end]; {
	case string(literal) == "null":
		r.nulls = append(r.nulls, field{path: path, name: name})
	case isDigit(at(literal, 0)), at(literal, 0) == '-', string(literal) == "true", string(literal) == "false",
		string(literal) == "NaN", string(literal) == "Infinity": // as Python writes them
		// A data frame writes the event id 4625 as 4625.0.
		r.fields = append(r.fields, field{path: path, name: name, value: bytes.TrimSuffix(literal, []byte(".0"))})
	default:
		return -1
	}
	return end
}

func (r *Record) flattenObject(b []byte, i int, path string, depth int) int {
	if depth > maxDepth || len(path) > maxPath || len(r.scratch) > 4*MaxRecord {
		return -1
	}
	for len(r.fields) <= maxFields {
		if i = pastSpace(b, i); at(b, i) == '}' {
			return i + 1
		}
		if at(b, i) != '"' {
			return -1
		}
		end, escaped := stringEnd(b, i+1)
		if end < 0 {
			return -1
		}
		name := b[i+1 : end]
		if escaped {
			name = r.value(&field{value: name, escaped: true})
		}
		if i = pastSpace(b, end+1); at(b, i) != ':' {
			return -1
		}
		if i = r.flatten(b, pastSpace(b, i+1), path, view(name), depth); i < 0 {
			return -1
		}
		if i = pastSpace(b, i); at(b, i) == ',' {
			i++
		} else if at(b, i) != '}' {
			return -1
		}
	}
	return -1
}

func (r *Record) flattenArray(b []byte, i int, path, name string, depth int) int {
	for depth <= maxDepth && len(r.fields) <= maxFields {
		if i = pastSpace(b, i); at(b, i) == ']' {
			return i + 1
		}
		if i = r.flatten(b, i, path, name, depth); i < 0 {
			return -1
		}
		if i = pastSpace(b, i); at(b, i) == ',' {
			i++
		} else if at(b, i) != ']' {
			return -1
		}
	}
	return -1
}

func pastSpace(b []byte, i int) int {
	for i < len(b) && isSpace(b[i]) {
		i++
	}
	return i
}

// stringEnd finds the quote that ends the string whose body starts at b[i], or
// gives -1. Log strings are short, so testing eight bytes at a time in place
// beats a call to bytes.IndexByte.
func stringEnd(b []byte, i int) (end int, escaped bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for i < len(b) {
		if i+8 <= len(b) {
			w := binary.LittleEndian.Uint64(b[i:])
			quotes, slashes := w^(ones*'"'), w^(ones*'\\')
			found := ((quotes-ones)&^quotes | (slashes-ones)&^slashes) & highs
			if found == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(found) / 8
		}
		switch b[i] {
		case '"':
			return i, escaped
		case '\\':
			escaped = true
			i++
		}
		i++
	}
	return -1, false
}
