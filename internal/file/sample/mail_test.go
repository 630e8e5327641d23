package sample_test

import (
	"bytes"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"testing"

	. "github.com/casebook/casebook/internal/dev/sampletest" //nolint:revive // the builders read as prose
)

func headed(lines ...string) File { return Mail("a.eml", lines, "<p>Hello.</p>") }

func anchor(target, text string) string { return `<a href="` + target + `">` + text + `</a>` }

func linking(target, text string, header ...string) File {
	return Mail("a.eml", header, anchor(target, text))
}

func attaching(f ...File) File { return Mail("a.eml", nil, "<p>Attached.</p>", f...) }

const (
	results   = "Authentication-Results: mx.company.example; "
	authentic = results + "spf=pass; dkim=pass; dmarc=pass"
	bulk      = "List-Unsubscribe: <mailto:leave@supplier.example>"
)

func TestSenders(t *testing.T) {
	check(t, map[string]outcome{
		"authentic":              {headed(authentic), "", ""},
		"DMARC":                  {headed(results + "spf=fail;\r\n dmarc=fail (p=reject)"), "dmarc_failed", ""},
		"a forged pass below":    {headed(results+"dmarc=fail", authentic), "dmarc_failed", ""},
		"a pass in a comment":    {headed(results + "spf=none (; dmarc=pass); dmarc=fail"), "dmarc_failed", ""},
		"DMARC through a list":   {headed(results+"dmarc=fail", "List-Post: <mailto:l@list.example>"), "sender_check_failed", ""},
		"SPF alone":              {headed("Received-SPF: softfail (mx)"), "sender_check_failed", ""},
		"one good signature":     {headed(results + "dkim=fail; dkim=pass"), "", ""},
		"replies to a subdomain": {headed("Reply-To: help@desk.supplier.example"), "", ""},
		"replies elsewhere":      {headed("Reply-To: help@desk.example"), "reply_to_elsewhere", ""},
		"doubt and replies":      {headed("Received-SPF: fail", "Reply-To: a@desk.example"), "doubtful_sender_with_lure", ""},
		"the reader's firm":      {headed("From: Chief <chief@cornpany.example>"), "lookalike_sender", ""},
		"a brand, misspelt":      {headed("From: service@paypa1.example"), "lookalike_sender", ""},
		"a brand as the name":    {headed("From: PayPal <a@sender.example>"), "brand_as_name", ""},
		"an address as the name": {headed(`From: "chief@company.example" <a@sender.example>`), "address_as_name", ""},
		"the same, encoded":      {headed("From: =?utf-8?q?chief=40company.example?= <a@sender.example>"), "address_as_name", ""},
		"forwarded in line":      {Mail("a.eml", nil, "<p>From: Chief &lt;chief@cornpany.example&gt;</p>"), "lookalike_sender", ""},
	})
}

func TestLinks(t *testing.T) {
	safe := func(target string) string {
		return "https://eur01.safelinks.protection.outlook.com/?url=" + url.QueryEscape(target) + "&amp;data=05"
	}
	const bank, other = "https://www.bank.example/login", "https://other.example/a"
	check(t, map[string]outcome{
		"in an invitation":   {Text("a.ics", "BEGIN:VCALENDAR", `DESCRIPTION:Join\nhttps://micros0ft.exa`, " mple/login", "END:VCALENDAR"), "lookalike_link", ""},
		"in a QR code":       {Mail("a.eml", nil, `<p>Scan the QR code to keep your mailbox.</p><img src="cid:a">`), "", "QR code"},
		"words":              {linking(other, "Read more"), "", ""},
		"the same site":      {linking("https://id.bank.example/", bank), "", ""},
		"honest, wrapped":    {linking(safe(bank), bank), "", ""},
		"disguised, wrapped": {linking(safe(other), bank), "disguised_sign_in_link", ""},
		"split by markup":    {linking(other, "https://www.<b>ba\u200bnk</b>.example/login"), "disguised_sign_in_link", ""},
		"through a base":     {Mail("a.eml", nil, `<base href="https://other.example/">`+anchor("a", bank)), "disguised_sign_in_link", ""},
		"another site":       {linking(other, "https://www.bank.example/rates"), "disguised_link", ""},
		"a user as the host": {linking("https://bank.example@other.example/", "Rates"), "disguised_link", ""},
		"a newsletter":       {linking("https://click.mailer.example/c/1", "www.supplier.example", authentic, bulk), "tracked_link", ""},
		"a bare address":     {linking("http://203.0.113.9/", "Sign in"), "sign_in_at_bare_address", ""},
		"an inside address":  {linking("http://10.0.0.9/", "Sign in"), "", ""},
		"a look-alike":       {linking("https://micros0ft.example/", "Open"), "lookalike_link", ""},
		"as plain text":      {Text("a.eml", "From: a@supplier.example", "", bank+"<"+other+">"), "disguised_sign_in_link", ""},
		"honest, as text":    {Text("a.eml", "From: a@supplier.example", "", bank+"<"+safe(bank)+">"), "", ""},
		"a survey":           {Mail("a.eml", nil, `<form action="`+other+`"><input name=q></form>`), "mail_form", ""},
		"a password":         {Mail("a.eml", nil, `<form action="`+other+`"><input type=PASSWORD></form>`), "mail_password_form", ""},
	})
	for _, wrapped := range []string{
		safe("https://other.example/a?b=c+d#e"),
		"https://urldefense.proofpoint.com/v2/url?u=https-3A__other.example_a-3Fb-3Dc-2Bd-23e&amp;d=DwM",
		"https://urldefense.com/v3/__https://other.example/a?b=c*d*e__;KyM!!token$",
		safe("https://urldefense.com/v3/__https:/other.example/a?b=c*d*e__;KyM!!token$"),
	} {
		if got, want := acted(t, linking(wrapped, "Open")), acted(t, linking("https://other.example/a?b=c+d#e", "Open")); len(got) != 1 || got[0] != want[0] {
			t.Errorf("%s unwraps to %q, want %q", wrapped, got, want)
		}
	}
}

func TestAttachments(t *testing.T) {
	note := Text("a.txt", "Hello.")
	part := func(header, body string) File { return Text("a.eml", "From: a@supplier.example", header, "", body) }
	const postmark = "From a@supplier.example Mon Mar  2 09:30:00 2026\n"
	check(t, map[string]outcome{
		"ordinary":           {attaching(note, PDF("a.pdf", ""), Document("a.docx", "")), "", ""},
		"a forwarded lure":   {attaching(PhishingMail()), "disguised_sign_in_link", ""},
		"twice forwarded":    {attaching(attaching(MailedEICAR())), "eicar_test_file", ""},
		"a program":          {attaching(PlainProgram()), "runnable_attachment", ""},
		"a wrapped script":   {attaching(Zip("a.zip", note, Text("scan.js", "1"))), "runnable_attachment", ""},
		"a project's source": {attaching(Zip("a.zip", note, note, note, Text("index.js", "1"))), "", ""},
		"a locked wrapper":   {attaching(LockedZip("a.zip", "1234", PlainProgram())), "runnable_attachment", "not with the password"},
		"a sign-in page":     {attaching(Text("a.html", `<form action="https://other.example/"><input type=password>`)), "credential_form", ""},
		"a redirect":         {attaching(Text("a.svg", `<svg><script>location.replace("https://other.example/")</script></svg>`)), "redirecting_attachment", ""},
		"a site with one":    {attaching(Zip("a.zip", note, note, note, Text("a.html", `<meta http-equiv=refresh content="0;url=https://other.example/">`))), "page_redirect", ""},
		"an encoded name":    {part("Content-Disposition: attachment; filename*0*=utf-8''a%2Epdf; filename*1=.exe", "x"), "double_extension", ""},
		"a mailbox":          {file("inbox", []byte(postmark), headed().Data, []byte(postmark), MailedEICAR().Data), "eicar_test_file", ""},
		"cut off":            {cut(attaching(file("a.txt", bytes.Repeat(note.Data, 200)))), "", "cut off"},
		"sealed":             {part("Content-Type: application/pkcs7-mime", "x"), "", "encrypted"},
		"an odd encoding":    {part("Content-Transfer-Encoding: x-uuencode", "x"), "", "not decoded"},
	})
}

func TestAMailIsReadHoweverItWasSaved(t *testing.T) {
	clean := string(PhishingMail().Data)
	head, page := "From: a@bank.example\nContent-Type: text/html\nContent-Transfer-Encoding: ", anchor("https://other.example/", "https://bank.example/login")
	outcomes := map[string]outcome{}
	for name, saved := range map[string]string{
		"LF":               strings.ReplaceAll(clean, "\r\n", "\n"),
		"CR":               strings.ReplaceAll(clean, "\r\n", "\r"),
		"UTF-8 with mark":  "\ufeff" + clean,
		"UTF-16":           string(Wide("\ufeff" + clean)),
		"under a title":    "\r\nReported today\r\n\r\n" + clean,
		"long header":      strings.Repeat("X-Filter: "+strings.Repeat("a", 900)+"\r\n", 12) + clean,
		"base64":           head + "base64\n\n" + base64.StdEncoding.EncodeToString([]byte(page)),
		"quoted-printable": head + "Quoted-Printable\n\n=ZZ" + strings.NewReplacer("=", "=3D", "other", "ot=\nher").Replace(page),
	} {
		outcomes[name] = outcome{file("saved.eml", []byte(saved)), "disguised_sign_in_link", ""}
	}
	check(t, outcomes)
}

// outlook returns the streams of a message, in a storage.
func outlook(storage string, properties ...File) []File {
	streams := []File{file(storage+"__properties_version1.0", make([]byte, 32))}
	for _, p := range properties {
		streams = append(streams, file(storage+"__substg1.0_"+p.Name, p.Data))
	}
	return streams
}

// richBody stores text under Outlook's compression. The first reference is to
// the `{\rtf1` that its dictionary starts with.
func richBody(text string) []byte {
	text += strings.Repeat(" ", -len(text)&7)
	out := packed(uint64(0), "LZFu", uint32(0), "\x01\x00\x04", `\ansi  `)
	for eight := range slices.Chunk([]byte(text), 8) {
		out = packed(out, "\x00", eight)
	}
	end := (207 + 6 + 7 + len(text)) << 4
	return append(out, 1, byte(end>>8), byte(end))
}

func outlookMessages() map[string]outcome {
	const attached = "__attach_version1.0_#00000000/"
	lure := anchor("https://other.example/", "https://bank.example/login")
	plain := outlook("", file("1000001F", Wide("Hello.")))
	message := func(streams ...[]File) File { return Compound("a.msg", slices.Concat(streams...)...) }
	return map[string]outcome{
		"ordinary":  {message(plain), "", ""},
		"headers":   {message(outlook("", file("007D001F", Wide(results+"dmarc=fail\r\n")))), "dmarc_failed", ""},
		"sender":    {message(outlook("", file("5D01001F", Wide("a@paypa1.example")))), "lookalike_sender", ""},
		"HTML":      {message(outlook("", file("10130102", []byte(lure)))), "disguised_sign_in_link", ""},
		"Rich Text": {message(outlook("", file("10090102", richBody(`{\*\htmltag84 `+lure+`}}`)))), "disguised_sign_in_link", ""},
		"attachment": {
			message(plain, outlook(attached, file("3707001F", Wide("a.zip")), file("37010102", Zip("", EICAR()).Data))), "eicar_test_file", "",
		},
		"original": {message(plain, outlook(attached+"__substg1.0_3701000D/", file("10130102", []byte(lure)))), "disguised_sign_in_link", ""},
		"cut off":  {cut(message(plain)), "", "cut off"},
	}
}

func TestOutlookMessages(t *testing.T) { check(t, outlookMessages()) }

func TestNamesInAnyCharset(t *testing.T) {
	named := func(parameters string) File {
		return Text("a.eml", "From: a@supplier.example", "MIME-Version: 1.0", "Content-Type: application/octet-stream",
			"Content-Disposition: attachment; "+parameters, "", "Hello.")
	}
	check(t, map[string]outcome{
		"whole":     {named("filename*=iso-8859-1''re%E7u%2Epdf%2Eexe"), "double_extension", ""},
		"continued": {named("filename*0*=windows-1252'fr're%E7u.pdf; filename*1*=.exe"), "double_extension", ""},
	})
}
