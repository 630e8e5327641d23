package mail

import "github.com/casebook/casebook/internal/file/notebook"

// The families. A phishing mail shows several signs of each at once.
const (
	senders  = "mail_sender"
	Lures    = "mail_lure"
	payments = "mail_payment"
)

var (
	dmarcFailed     = notebook.NewSignal("dmarc_failed", senders, 0.5, "T1566", "The receiving server recorded that the From domain did not send this mail (DMARC).")
	checkFailed     = notebook.NewSignal("sender_check_failed", senders, 0.3, "T1566", "The receiving server recorded a failed check of the sender, which forwarding can also cause.")
	replyElsewhere  = notebook.NewSignal("reply_to_elsewhere", senders, 0.2, "T1566", "Replies go to another domain than the sender's.")
	replyToWebmail  = notebook.NewSignal("reply_to_webmail", senders, 0.4, "T1566", "The mail is from an organisation, but replies go to a free mailbox.")
	lookalikeSender = notebook.NewSignal("lookalike_sender", senders, 0.6, "T1566 T1583.001", "The sender's domain imitates another.")
	addressAsName   = notebook.NewSignal("address_as_name", senders, 0.5, "T1566", "The sender's name is an address in another domain, which is what a reader sees.")
	brandAsName     = notebook.NewSignal("brand_as_name", senders, 0.4, "T1566", "The sender's name claims a brand that the address does not belong to.")
	falseSenderAsks = notebook.NewSignal("doubtful_sender_with_lure", senders, 0.6, "T1566.002", "The sender is in doubt, and the mail leads its reader to sign in or reply somewhere else.")

	paymentFraud     = notebook.NewSignal("payment_fraud", payments, 0.65, "T1657", "The mail presses for a payment, gift cards or new bank details, and its sender is in doubt or replies go elsewhere.")
	pressuredPayment = notebook.NewSignal("pressured_payment", payments, 0.5, "T1657", "The mail asks for a payment in a way that discourages checking, as fraud from a stolen mailbox does.")
	accountChange    = notebook.NewSignal("bank_details_changed", payments, 0.3, "T1657", "The mail gives new bank details; confirm them by phone, on a number that you already have.")

	trackedLink     = notebook.NewSignal("tracked_link", Lures, 0.1, "", "A link shows one site and goes through another, as in newsletters.")
	oddLink         = notebook.NewSignal("odd_link", Lures, 0.3, "T1566.002", "A link goes to a bare address, a doubtful name or a program.")
	renamedLink     = notebook.NewSignal("link_names_other_site", Lures, 0.3, "T1566.002", "A link names one site and goes to another.")
	disguisedLink   = notebook.NewSignal("disguised_link", Lures, 0.55, "T1566.002", "A link shows one address and goes to another.")
	disguisedSignIn = notebook.NewSignal("disguised_sign_in_link", Lures, 0.7, "T1566.002 T1598.003", "A sign-in link shows one site and goes to another.")
	lookalikeLink   = notebook.NewSignal("lookalike_link", Lures, 0.6, "T1566.002 T1583.001", "A link goes to a name that imitates another.")
	bareSignIn      = notebook.NewSignal("sign_in_at_bare_address", Lures, 0.55, "T1566.002 T1598.003", "A sign-in link goes to an address that has no name.")
	form            = notebook.NewSignal("mail_form", Lures, 0.15, "", "The mail holds a form.")
	passwordForm    = notebook.NewSignal("mail_password_form", Lures, 0.7, "T1598 T1056.003", "The mail itself asks for a password.")
)
