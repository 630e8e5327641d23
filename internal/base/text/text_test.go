package text

import (
	"io"
	"strings"
	"testing"
)

func TestNewReader(t *testing.T) {
	for _, saved := range []string{"né", "\xef\xbb\xbfné", "\xff\xfen\x00\xe9\x00", "\xfe\xff\x00n\x00\xe9"} {
		got, err := io.ReadAll(NewReader(strings.NewReader(saved)))
		if err != nil || string(got) != "né" {
			t.Errorf("%q read as %q, %v", saved, got, err)
		}
	}
}

func TestShaping(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Line(" a\r\n\tb "), "a b"},
		{Line("\x1b]0;title\a"), `\u001b]0;title\u0007`},
		{Line("invoice\u202efdp.exe"), `invoice\u202efdp.exe`},
		{Clip("héllo", 5), "héllo"},
		{Clip("héllo", 3), "hé…"},
		{Count(1, "file"), "1 file"},
		{Count(0, "file"), "0 files"},
		{List(nil), ""},
		{List([]string{"a", "b", "c"}), "a, b and c"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
