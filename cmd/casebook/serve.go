package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	goruntime "runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/casebook/casebook/internal/app/delivery"
	"github.com/casebook/casebook/internal/app/server"
	"github.com/casebook/casebook/internal/store/inputs"
)

func (a *app) serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the web console, the API and the webhooks",
		Long: `Serve the console, the JSON API at /api/v1 and the webhooks at /webhooks/alertmanager,
/grafana, /pagerduty and /json, and resume whatever was interrupted.

Every caller needs a token. Without --tokens it makes one for you, and prints a link
that signs you in. It tells CASEBOOK_SLACK_URL and CASEBOOK_SUMMARY_URL of each case,
and CASEBOOK_ACTION_URL of each approved action, where those are set.`,
		Example: `  casebook serve --prometheus http://localhost:9090
  casebook serve --listen :8080 --tokens tokens.txt --url https://casebook.example.com`,
		Args: cobra.NoArgs,
	}
	c := server.Config{Getenv: os.Getenv, Demo: demoRequest}
	var listen, tokens, cert, key string
	flags := command.Flags()
	flags.StringVar(&listen, "listen", "127.0.0.1:8080", "the `address` to listen on")
	flags.StringVar(&c.URL, "url", "", "the `URL` at which people reach the console, for links and the check of the host")
	flags.StringVar(&tokens, "tokens", "", "the `file` of named tokens that casebook token writes")
	flags.StringVar(&cert, "tls-cert", "", "the `file` of a certificate with which to serve HTTPS")
	flags.StringVar(&key, "tls-key", "", "the `file` of its key")
	command.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	flags.IntVar(&c.Workers, "parallel", 0, "how many sessions run at a time (default 4 for each processor, or 1000 with --temporal)")
	flags.IntVar(&c.Queue, "queue", 10_000, "how many sessions may be waiting or running before new ones are refused")
	flags.DurationVar(&c.LookAgain, "look-again", 2*time.Minute, "how soon a case whose alerts still fire looks again; each wait is twice the last, and 0 is never")
	from, workers := a.deskFlags(command), temporalFlags(command)

	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		if c.Workers < 0 || c.Queue < 1 || c.LookAgain < 0 {
			return usage(errors.New("--parallel and --queue must be 1 or more, and --look-again 0 or more"))
		}
		ctx, stop := interruptible(command.Context())
		defer stop()
		if c.Desk, err = from.open(ctx, a); err != nil {
			return err
		}
		if c.Desk.Settings.Deliver, err = delivery.Destinations(os.Getenv); err != nil {
			return usage(err)
		}
		c.Version, c.Log = version(), a.logger()
		if tokens == "" {
			err = a.admitOperator(&c)
		} else {
			c.Tokens, err = readTokens(tokens)
		}
		if err != nil {
			return err
		}
		hangUp, err := workers.serve(ctx, c.Desk.Runtime, c.Desk.Settings.Offline, c.Log)
		if err != nil {
			return err
		}
		defer hangUp()
		if c.Desk.Runtime.Delegate != nil {
			c.Workers = cmp.Or(c.Workers, 1000) // they only wait
		}
		c.Workers = cmp.Or(c.Workers, 4*goruntime.GOMAXPROCS(0))
		l, err := listenOn(ctx, listen, cert, key)
		if err != nil {
			return err
		}
		defer l.Close()
		if cert != "" {
			c.URL = cmp.Or(c.URL, "https://"+l.Addr().String())
		}
		return server.Serve(ctx, l, c)
	}
	return command
}

// logger is for the commands that run until they are stopped.
func (a *app) logger() *slog.Logger {
	a.logging = true
	if a.json {
		return slog.New(slog.NewJSONHandler(a.stderr, nil))
	}
	return slog.New(slog.NewTextHandler(a.stderr, nil))
}

func listenOn(ctx context.Context, address, cert, key string) (net.Listener, error) {
	var secure *tls.Config
	if cert != "" {
		pair, err := tls.LoadX509KeyPair(cert, key)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		secure = &tls.Config{Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"}}
	}
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, withHint(err, "choose another address with --listen, such as 127.0.0.1:8081")
	}
	if secure != nil {
		l = tls.NewListener(l, secure)
	}
	return l, nil
}

// admitOperator has the server take the operator's own token, and print its sign-in link.
func (a *app) admitOperator(c *server.Config) (err error) {
	var token string
	token, c.Tokens, err = server.OperatorToken(c.Desk.Runtime.Store, operator())
	c.Ready = func(base string) {
		if link := base + "/?token=" + url.QueryEscape(token); a.json {
			c.Log.Info("sign in", "link", link)
		} else {
			a.say("Sign in at %s", link)
		}
	}
	return err
}

func readTokens(path string) (tokens server.Tokens, err error) {
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
		tokens, err = server.ReadTokens(f)
	}
	if err != nil {
		return nil, withHint(fmt.Errorf("--tokens %s: %w", path, inputs.Cause(err)), "casebook token --help says how to make one")
	}
	return tokens, nil
}
