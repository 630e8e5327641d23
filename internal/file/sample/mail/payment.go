package mail

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/casebook/casebook/internal/file/sample/match"
)

// maxWording is how much of a body is searched for a request. A fraud makes it at the top.
const maxWording = 32 << 10

// The wording of payment fraud, in lower case. English comes first in each pattern,
// and then German, French, Spanish, Portuguese, Italian and Dutch.
var (
	asksTransfer = match.Lazy(`\b(?:wire|bank|ach|swift|sepa|bacs|chaps|funds?|money) (?:transfer|payment)|\btransfer (?:of |the )?(?:funds|money|[$€£]|usd|eur|gbp)|` +
		`\b(?:wire|remit|send|pay) (?:the |this |that )?(?:funds|money|amount|balance|[$€£]|usd|eur|gbp)|` +
		`\b(?:make|process|initiate|arrange|release|handle|send|settle|pay|need) (?:\w+ ){0,3}(?:payment|wire|transfer|invoice)\b|` +
		`überweis|virement|transfer[eê]ncia|bonifico|overboeking|overschrijving|overmaken`)
	changesAccount = match.Lazy(`\b(?:new|updated?|updating|changed?|changing|switch(?:ed|ing)?|different|alternat\w+|revised) (?:\w+ ){0,3}` +
		`(?:bank(?:ing)? (?:account|details|info)|direct deposit|(?:wire|wiring|remittance|payroll|ach) (?:instructions|details|info|account)|iban\b)|` +
		`\b(?:bank(?:ing)? (?:account|details|info\w*)|iban|(?:wire|wiring|remittance) (?:instructions|details)) (?:\w+ ){0,3}(?:changed|updated|frozen|under audit)|` +
		`\b(?:changed|switched) (?:our |my )?banks?\b|` +
		`(?:neue|geänderte)\w* (?:bankverbindung|kontodaten|iban)|bankverbindung (?:\S+ ){0,3}geändert|(?:nouve\w+|changement de) (?:coordonnées bancaires|rib|iban)\b|` +
		`(?:nuev|nov)\w+ (?:cuenta|conta|datos|dados) banc|nuov\w (?:iban|coordinate bancarie)|(?:nieuw|gewijzigd)e? (?:bank)?rekeningnummer`)
	asksGiftCards = match.Lazy(`\b(?:buy|purchase|get|pick up|need|send)\b.{0,60}\b(?:gift|itunes|steam|google play) ?cards?\b|` +
		`gutscheinkarten|geschenkkarten|cartes?[ -]cadeaux?|tarjetas? de regalo|cadeaubonnen`)
	asksCodes = match.Lazy(`\bscratch|\b(?:send|text|e-?mail|reply with) (?:\w+ ){0,5}(?:codes|pins|card numbers)\b|\b(?:photos?|pictures?) of (?:\w+ ){0,3}(?:cards?|codes)\b`)

	urgent = match.Lazy(`\burgent|\basap\b|as soon as (?:possible|you can)|immediately|right (?:away|now)|time.sensitive|without delay|same.day|` +
		`(?:before|by) (?:the )?(?:end of (?:the )?day|close of business|eod|cut.?off|noon|next pay)|` +
		`\b(?:sent|paid|made|done|processed|completed|out|wire|transfer) today|dringend|umgehend|noch heute|immédiatement|de inmediato|hoy mismo|\bspoed`)
	secret = match.Lazy(`\bkeep (?:\w+ ){1,3}(?:confidential|private|quiet|secret|between|to yourself)|\bbetween (?:us|you and (?:me|i))\b|\bdiscreet|your discretion|` +
		`(?:not|n't) (?:to )?(?:tell|discuss|mention|inform) .{0,30}(?:anyone|anybody|others)|(?:strictly|highly) confidential (?:\w+ )?(?:deal|matter|transaction|acquisition|payment)|` +
		`streng vertraulich|vertraulich (?:zu )?behandel|niemandem|n'en parlez|strictement confidenti|no (?:lo )?comente|máxima discreción|massima riservatezza`)
	unreachable = match.Lazy(`(?:can ?not|can't|unable to|won't be able to) (?:\w+ )?(?:talk|speak|calls?|be reached|(?:take|answer) (?:\w+ ){0,2}(?:calls?|phone))\b|(?:do not|don't) (?:call|phone)\b|` +
		`\bi(?:'m| am) (?:\w+ ){0,2}(?:in (?:a )?(?:\w+ )?(?:meetings?|conference)|boarding)|(?:by|via) e-?mail only|only (?:\w+ ){0,2}(?:by|via) e-?mail|` +
		`telefonisch nicht|nicht telefon|injoignable|pas joignable|no puedo (?:atender|hablar)`)

	// A sentence that warns of such requests makes none.
	warning     = match.Lazy(`\bnever\b|\bscam|\bfraud|\bbeware\b|\bphishing|if you (?:receive|get|have received)|intended recipient|betrug`)
	sentenceEnd = match.Lazy(`[.!?]\s|\n\s*\n`)
)

// hear keeps what a subject or a body says, as its reader takes it in.
func (m *message) hear(body string) {
	body = strings.ToLower(strings.Map(visible, strings.ReplaceAll(body[:min(len(body), maxWording)], "’", "'")))
	for _, sentence := range sentenceEnd().Split(body, -1) {
		if sentence = strings.Join(strings.Fields(strings.ReplaceAll(sentence, ">", " ")), " "); m.wording.Len() < 2*maxWording && !warning().MatchString(sentence) {
			m.wording.WriteString(sentence + "\n")
		}
	}
}

// payment judges a request for money, which needs no link and no attachment. Honest
// mail asks for money too, so it takes pressure or a doubtful sender besides.
func (m *message) payment() {
	said := func(pattern func() *regexp.Regexp) string { return pattern().FindString(m.wording.String()) }
	// Nobody is often asked for these, as they are for a transfer.
	unusual := cmp.Or(said(changesAccount), said(asksGiftCards))
	request := cmp.Or(unusual, said(asksTransfer))
	if request == "" {
		return
	}
	haste, isolation := said(urgent), cmp.Or(said(secret), said(unreachable), said(asksCodes))
	sender := cmp.Or(m.doubt, m.diverted)
	if sender == "" && webmail.Has(m.sender) && unusual != "" {
		sender = "it comes from a free mailbox"
	}
	quote := "“" + strings.Join(slices.DeleteFunc([]string{request, haste, isolation}, func(words string) bool { return words == "" }), "”, “") + "”"
	switch {
	case sender != "" && cmp.Or(unusual, haste, isolation) != "":
		m.book.Trait(paymentFraud, m.spot, quote+"; "+sender)
	case isolation != "" && cmp.Or(unusual, haste) != "", said(changesAccount) != "" && haste != "" && !m.bulk:
		m.book.Trait(pressuredPayment, m.spot, quote)
	case said(changesAccount) != "":
		m.book.Trait(accountChange, m.spot, quote)
	}
}
