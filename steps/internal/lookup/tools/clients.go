package tools

import (
	"github.com/casebook/casebook/internal/client/fetch"
	"github.com/casebook/casebook/internal/lookup/intel"
	"github.com/casebook/casebook/steps/kit"
)

// Client returns the kit's client for outside services.
func Client(k *kit.Kit) *fetch.Client {
	return kit.Shared(k, func() *fetch.Client {
		return fetch.New(fetch.Options{Version: k.Version, CacheDir: k.CacheDir, Share: k.RateShare})
	})
}

// Sources returns the kit's look-up services, which keep their rate limits.
func Sources(k *kit.Kit) intel.Sources {
	return kit.Shared(k, func() intel.Sources { return intel.New(k.Getenv, Client(k)) })
}
