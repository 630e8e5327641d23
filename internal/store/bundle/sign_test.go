package bundle_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/casebook/casebook/internal/store/bundle"
	"github.com/casebook/casebook/runtime"
)

func TestASignatureVouchesForOneArchive(t *testing.T) {
	sender, forger := interrupted(t), interrupted(t)
	key, err := bundle.PublicKey(sender)
	must(t, err)
	forgersKey, err := bundle.PublicKey(forger)
	must(t, err)
	genuine, forged := export(t, sender), export(t, forger)
	signatureOf := func(archive []byte) string {
		var m struct{ Signature json.RawMessage }
		must(t, json.Unmarshal([]byte(unzip(t, archive)[0].content), &m))
		return string(m.Signature)
	}
	forgedWith := func(old, replacement string) []byte {
		members := unzip(t, forged)
		members[0].content = strings.Replace(members[0].content, old, replacement, 1)
		return rezip(t, members)
	}
	listed := bundle.Signers{key: ""}
	for name, c := range map[string]struct {
		archive []byte
		signers bundle.Signers
		want    string
	}{
		"another key":          {forged, listed, "not a listed key"},
		"no signature":         {rezip(t, unsigned(t, genuine)), listed, "it is unsigned"},
		"a borrowed signature": {forgedWith(signatureOf(forged), signatureOf(genuine)), nil, "signature does not match"},
		"a borrowed key":       {forgedWith(forgersKey, key), listed, "signature does not match"},
	} {
		store := newStore(t)
		if _, err := bundle.Import(&runtime.Runtime{Store: store}, bytes.NewReader(c.archive), int64(len(c.archive)), c.signers); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got the error %v, want %q", name, err, c.want)
		}
		wantEmpty(t, store)
	}

	receiver := newStore(t)
	_, err = load(receiver, genuine)
	must(t, err)
	if got, err := bundle.SignatureOf(receiver, child); err != nil || got != (bundle.Signature{Signer: key, Events: 2}) {
		t.Errorf("the item's signature is %+v, %v", got, err)
	}
	must(t, os.Rename(pathOf(forger, child), pathOf(receiver, child)))
	if _, err := bundle.SignatureOf(receiver, child); !strings.Contains(fmt.Sprint(err), "signature does not match") {
		t.Errorf("a transcript that was replaced after its import gave %v", err)
	}
}

func TestAnUnsignedArchiveImportsAsUnsigned(t *testing.T) {
	store := newStore(t)
	imported, err := load(store, rezip(t, unsigned(t, export(t, interrupted(t)))))
	must(t, err)
	if got, err := bundle.SignatureOf(store, batch); err != nil || got.Signer != "" || imported[0].Signer != "" {
		t.Errorf("imported %+v, with the signature %+v, %v", imported, got, err)
	}
}
