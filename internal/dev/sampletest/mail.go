package sampletest

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"path"
	"slices"
	"strings"
)

// MailedEICAR returns a mail with a zip attached, which holds [EICAR].
func MailedEICAR() File {
	return Mail("delivery.eml", nil, "<p>The documents are attached.</p>", Zip("documents.zip", EICAR()))
}

// PhishingMail returns a mail whose sign-in link shows one site and goes to another.
func PhishingMail() File {
	return Mail("notice.eml", []string{"From: Accounts <accounts@bank.example>", "Subject: Confirm your details"},
		`<p>Please sign in: <a href="https://portal-check.example/session/login">https://www.bank.example/login</a></p>`)
}

// Mail returns a message with an HTML body. A field among the header lines
// replaces the usual one. An attachment named .eml is a forwarded original.
func Mail(name string, header []string, page string, attachments ...File) File {
	lines := slices.Clone(header)
	for _, usual := range [][2]string{
		{"From", "Sender <sender@supplier.example>"}, {"To", "reader@company.example"}, {"Subject", "Documents"},
		{"Date", "Mon, 02 Mar 2026 09:30:00 +0000"}, {"MIME-Version", "1.0"},
	} {
		if !slices.ContainsFunc(header, func(line string) bool { return strings.HasPrefix(line, usual[0]+":") }) {
			lines = append(lines, usual[0]+": "+usual[1])
		}
	}
	boundary := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, page, attachments)))
	lines = append(lines, "Content-Type: multipart/mixed; boundary="+boundary, "",
		"--"+boundary, "Content-Type: text/html; charset=utf-8", "", page)
	for _, a := range attachments {
		lines = append(lines, "--"+boundary, `Content-Disposition: attachment; filename="`+a.Name+`"`)
		if path.Ext(a.Name) == ".eml" {
			lines = append(lines, "Content-Type: message/rfc822", "", string(a.Data))
			continue
		}
		lines = append(lines, "Content-Type: application/octet-stream", "Content-Transfer-Encoding: base64", "")
		for chunk := range slices.Chunk(a.Data, 57) {
			lines = append(lines, base64.StdEncoding.EncodeToString(chunk))
		}
	}
	return Text(name, append(lines, "--"+boundary+"--")...)
}
