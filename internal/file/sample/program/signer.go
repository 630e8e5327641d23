package program

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"encoding/asn1"
	"io"
	"math/big"

	"github.com/casebook/casebook/internal/base/text"
)

// authenticode is as much of a PKCS #7 SignedData as names its signer.
type authenticode struct {
	Type asn1.ObjectIdentifier
	Data struct {
		Version          int
		Digests, Content asn1.RawValue
		Certificates     []asn1.RawValue `asn1:"optional,tag:0"`
		Revoked          []asn1.RawValue `asn1:"optional,tag:1"`
		Signers          []struct {
			Version int
			ID      struct {
				Issuer asn1.RawValue
				Serial *big.Int
			}
		} `asn1:"set"`
	} `asn1:"explicit,tag:0"`
}

// signer returns the name that a signature claims, or "" if it is unreadable.
func signer(r io.Reader) string {
	der, _ := io.ReadAll(io.LimitReader(r, 1<<20)) // a part of it does not parse
	var signature authenticode
	if _, err := asn1.Unmarshal(der, &signature); err != nil || len(signature.Data.Signers) == 0 {
		return ""
	}
	id := signature.Data.Signers[0].ID
	for _, raw := range signature.Data.Certificates {
		c, err := x509.ParseCertificate(raw.FullBytes)
		if err == nil && c.SerialNumber.Cmp(id.Serial) == 0 && bytes.Equal(c.RawIssuer, id.Issuer.FullBytes) {
			return text.Clip(text.Line(cmp.Or(c.Subject.CommonName, c.Subject.String())), 120)
		}
	}
	return ""
}
