package remote

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// KeyVariables names the variables whose values are secret.
func KeyVariables(prefix string) []string {
	return []string{prefix + "_TOKEN", prefix + "_PASSWORD", prefix + "_HEADERS"}
}

func (s *Server) parseCredentials(setting func(string) string) error {
	token := strings.TrimSpace(strings.TrimPrefix(setting("_TOKEN"), s.Scheme+" "))
	user, password := setting("_USERNAME"), setting("_PASSWORD")
	switch {
	case token != "" && user != "":
		return fmt.Errorf("both %[1]s_TOKEN and %[1]s_USERNAME are set; keep one", s.Prefix)
	case password != "" && user == "":
		return fmt.Errorf("%[1]s_PASSWORD is set; set %[1]s_USERNAME too", s.Prefix)
	case !httpguts.ValidHeaderFieldValue(token):
		return fmt.Errorf("%s_TOKEN holds a line break or a control character; copy it again", s.Prefix)
	case token != "":
		s.header.Set("Authorization", s.Scheme+" "+token)
		s.keys = append(s.keys, token)
	case user != "":
		pair := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
		s.header.Set("Authorization", "Basic "+pair)
		s.keys = append(s.keys, pair, password)
	}
	return s.parseHeaders(setting("_HEADERS"))
}

// parseHeaders reads one "Name: value" a line.
func (s *Server) parseHeaders(lines string) error {
	for i, line := range strings.Split(lines, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		name, value, found := strings.Cut(line, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf(`line %d of %s_HEADERS is not a header; write one "Name: value" a line`, i+1, s.Prefix)
		}
		s.header.Set(name, value)
		// A tenant is no secret, and often shares its name with a namespace.
		if !strings.EqualFold(name, "X-Scope-OrgID") {
			s.keys = append(s.keys, value, value[strings.LastIndexByte(value, ' ')+1:])
		}
	}
	return nil
}

// TLS loads the files that PREFIX_CA_FILE, PREFIX_CERT_FILE and PREFIX_KEY_FILE
// name. setting is given what follows the prefix.
func TLS(prefix string, setting func(string) string) (*tls.Config, error) {
	config := &tls.Config{}
	if path := setting("_CA_FILE"); path != "" {
		pem, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("%s_CA_FILE: %w; name a PEM file", prefix, pathless(err))
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s_CA_FILE holds no certificate; name a PEM file", prefix)
		}
	}
	if cert, key := setting("_CERT_FILE"), setting("_KEY_FILE"); cert+key != "" {
		pair, err := tls.LoadX509KeyPair(cert, key)
		if err != nil {
			return nil, fmt.Errorf("%[1]s_CERT_FILE and %[1]s_KEY_FILE: %w; name a PEM certificate and its key", prefix, pathless(err))
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// pathless drops the path from an error, in case a key was pasted in its place.
func pathless(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	return err
}
