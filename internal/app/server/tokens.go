package server

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/store/disk"
	"github.com/casebook/casebook/sessions"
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

// Tokens holds callers by the SHA-256 of their tokens. Tokens are random
// enough to need no slow hash.
type Tokens map[[sha256.Size]byte]caller

// holder returns the zero caller for a token that is not valid.
func (t Tokens) holder(token string) caller {
	if token == "" {
		return caller{}
	}
	return t[sha256.Sum256([]byte(token))]
}

// OperatorToken returns the token of a server that was given no tokens file, and
// the Tokens in which it admits an approver of that name. The first call makes it
// and keeps it in the store, which only its owner can read.
func OperatorToken(store *sessions.Store, name string) (string, Tokens, error) {
	path := filepath.Join(store.Dir(), "operator-token")
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		content = []byte(randomToken() + "\n")
		err = disk.Keep(disk.OS{}, path, bytes.NewReader(content))
	}
	if err != nil {
		return "", nil, fmt.Errorf("the operator's token: %w", err)
	}
	token := strings.TrimSpace(string(content))
	if len(token) < len(randomToken()) {
		return "", nil, fmt.Errorf("the token in %s is too short; delete the file to get a new one", path)
	}
	return token, Tokens{sha256.Sum256([]byte(token)): {Name: name, Role: approver}}, nil
}

func randomToken() string { return "cb_" + rand.Text() }

// NewToken returns a fresh token, and the line of a tokens file that admits it.
func NewToken(name, role string) (token, line string, err error) {
	token = randomToken()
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
