// Package tools asks the public sources for a domain's survey. Start one with the
// result of [NewRequest].
package tools

import (
	"context"

	"github.com/casebook/casebook/internal/client/fetch"
	public "github.com/casebook/casebook/internal/lookup/osint"
	"github.com/casebook/casebook/internal/lookup/osint/record"
	"github.com/casebook/casebook/runtime"
	"github.com/casebook/casebook/sessions/artifacts"
	lookuptools "github.com/casebook/casebook/steps/internal/lookup/tools"
	"github.com/casebook/casebook/steps/kit"
	"github.com/casebook/casebook/steps/osint"
	"github.com/casebook/casebook/steps/osint/internal/calls"
	"github.com/casebook/casebook/transcripts"
)

// Investigation returns the survey with its tools.
func Investigation(k *kit.Kit) runtime.Investigation {
	sources := public.New(k.Getenv, lookuptools.Client(k), lookuptools.Sources(k))
	usual := public.NewResolver(k.Getenv("CASEBOOK_RESOLVER"))
	dns := func(tool calls.Source, ask func(*public.Resolver, context.Context, calls.Query) (record.Result, error)) runtime.Binding {
		binding := bind(tool, func(ctx context.Context, q calls.Query) (record.Result, error) {
			if q.Resolver != "" {
				return ask(public.NewResolver(q.Resolver), ctx, q)
			}
			return ask(usual, ctx, q)
		})
		binding.Endpoint = "dns://" + usual.Address()
		return binding
	}
	return osint.Define(
		dns(calls.Records, func(r *public.Resolver, ctx context.Context, q calls.Query) (record.Result, error) {
			return r.Records(ctx, q.Subject)
		}),
		dns(calls.Resolve, func(r *public.Resolver, ctx context.Context, q calls.Query) (record.Result, error) {
			return r.Resolve(ctx, q.Subject, q.Hosts)
		}),
		service(calls.Registration, sources.Registration),
		service(calls.Certificates, sources.Certificates),
		service(calls.PassiveDNS, sources.PassiveDNS),
		service(calls.Wayback, sources.Wayback),
		service(calls.GitHub, sources.GitHub),
		service(calls.InternetDB, sources.InternetDB),
	)
}

func service(tool calls.Source, source public.Source) runtime.Binding {
	binding := bind(tool, func(ctx context.Context, q calls.Query) (record.Result, error) { return source.Lookup(ctx, q.Subject) })
	binding.Endpoint, binding.Missing = source.Endpoint(), source.Missing()
	return binding
}

// bind makes a row of evidence of every record. It uses no cached reply: a survey
// is dated, and the next is made to see what has changed.
func bind(tool calls.Source, ask func(context.Context, calls.Query) (record.Result, error)) runtime.Binding {
	return tool.Bind(func(ctx context.Context, call *runtime.Call, q calls.Query) (record.Result, error) {
		result, err := ask(fetch.Fresh(ctx), q)
		if code := fetch.CodeOf(err); code != "" {
			err = &transcripts.Failure{Code: string(code), Message: err.Error()}
		}
		for i, r := range result.Records {
			result.Records[i].Evidence = call.Cite(artifacts.Evidence{Kind: string(r.Kind), Value: r.Value, Source: r.Source, Confidence: r.Confidence})
		}
		if len(result.Gaps) > 0 {
			call.Partial()
		}
		return result, err
	})
}
