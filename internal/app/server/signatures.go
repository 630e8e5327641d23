package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Where one of these is set, its webhook needs a signature, and no token.
const (
	grafanaSecret   = "CASEBOOK_GRAFANA_SECRET"
	pagerDutySecret = "CASEBOOK_PAGERDUTY_SECRET"
)

// KeyVariables names the variables whose values are secret.
func KeyVariables() []string { return []string{grafanaSecret, pagerDutySecret} }

func (s *server) signedByGrafana(header http.Header, body []byte) error {
	if stamp := header.Get("X-Grafana-Alerting-Timestamp"); stamp != "" && s.Getenv(grafanaSecret) != "" {
		seconds, err := strconv.ParseInt(stamp, 10, 64)
		if err != nil || time.Since(time.Unix(seconds, 0)).Abs() > 10*time.Minute {
			return refuse(http.StatusUnauthorized, "the signature's timestamp is over ten minutes from this server's clock")
		}
		body = append([]byte(stamp+":"), body...)
	}
	return s.signed(grafanaSecret, body, header.Get("X-Grafana-Alerting-Signature"))
}

func (s *server) signedByPagerDuty(header http.Header, body []byte) error {
	return s.signed(pagerDutySecret, body, strings.Split(strings.ReplaceAll(header.Get("X-PagerDuty-Signature"), "v1=", ""), ",")...)
}

func (s *server) signed(variable string, message []byte, signatures ...string) error {
	secret := s.Getenv(variable)
	if secret == "" {
		return nil // then the caller was admitted as any other is
	}
	mac := hmac.New(sha256.New, []byte(strings.TrimSpace(secret)))
	mac.Write(message)
	for _, signature := range signatures {
		if given, err := hex.DecodeString(strings.TrimSpace(signature)); err == nil && hmac.Equal(given, mac.Sum(nil)) {
			return nil
		}
	}
	return refuse(http.StatusUnauthorized, "the signature is missing, or was not made with the secret in %s", variable)
}
