package server

import (
	"bufio"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
)

// role says what the holder of a token may do.
type role string

const (
	anyone   role = ""
	sender   role = "webhook"  // delivers webhooks, and nothing else
	reader   role = "reader"   // reads cases
	analyst  role = "analyst"  // also starts and resumes them, and adds notes
	approver role = "approver" // also approves and denies
)

// Roles lists the roles. From the second on, each may do all that those before it may.
func Roles() []string {
	return []string{string(sender), string(reader), string(analyst), string(approver)}
}

func (r role) may(needed role) bool {
	if needed == sender {
		return r == sender || r.may(analyst)
	}
	return slices.Index(Roles(), string(r)) >= slices.Index(Roles(), string(needed))
}

// caller is who a request is from.
type caller struct {
	Name string `json:"name"`
	Role role   `json:"role" jsonschema:"enum=webhook,enum=reader,enum=analyst,enum=approver"`
}

// Tokens holds callers by the SHA-256 of their tokens. The tokens themselves are
// kept nowhere, and are random enough to need no slow hash.
type Tokens map[[sha256.Size]byte]caller

// NewToken returns a fresh token, and the line of a tokens file that admits it.
func NewToken(name, role string) (token, line string, err error) {
	token = "cb_" + rand.Text()
	line = fmt.Sprintf("%s %s sha256:%x\n", name, role, sha256.Sum256([]byte(token)))
	if strings.ContainsAny(name, "# \t\r\n") || name != text.Line(name) || name == "" {
		return "", "", errors.New("a token's name must be one word, such as a user name or a mail address")
	}
	_, err = ReadTokens(strings.NewReader(line))
	return token, line, err
}

// ReadTokens reads lines of a name, a role and a hash. Its errors quote nothing,
// in case a token was pasted there.
func ReadTokens(r io.Reader) (Tokens, error) {
	tokens := Tokens{}
	lines := bufio.NewScanner(text.NewReader(r))
	for n := 1; lines.Scan(); n++ {
		line, _, _ := strings.Cut(lines.Text(), "#")
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		if len(fields) != 3 || !slices.Contains(Roles(), strings.ToLower(fields[1])) {
			return nil, fmt.Errorf("line %d must be a name, a role (%s) and a hash, as casebook token writes it", n, strings.Join(Roles(), ", "))
		}
		digits, marked := strings.CutPrefix(strings.ToLower(fields[2]), "sha256:")
		sum, err := hex.DecodeString(digits)
		if !marked || err != nil || len(sum) != sha256.Size {
			return nil, fmt.Errorf("line %d must end with sha256: and the hash of a token, never the token itself", n)
		}
		if _, twice := tokens[[sha256.Size]byte(sum)]; twice {
			return nil, fmt.Errorf("line %d repeats a token, so its holder would have two names", n)
		}
		tokens[[sha256.Size]byte(sum)] = caller{Name: fields[0], Role: role(strings.ToLower(fields[1]))}
	}
	if err := lines.Err(); err != nil || len(tokens) > 0 {
		return tokens, err
	}
	return nil, errors.New("it holds no token")
}
