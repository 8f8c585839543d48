package filestore

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// expiryStep is what the expiry of URLs is rounded up to, so that a group's runs share one list of them.
const expiryStep = 24 * time.Hour

// Link is a run's way to its files.
type Link struct {
	// URL answers with wire.PackedDownloads if Packed is set, and otherwise with wire.Downloads.
	URL    string
	Packed bool
}

// Sign stores a list of signed URLs for a set, and for nothing else. The signer is for the shared container.
func (s *Store) Sign(ctx context.Context, ref Ref, signer store.Signer, expires time.Time) (Link, error) {
	if err := ref.check(); err != nil {
		return Link{}, err
	}
	in, err := s.find(ctx)
	if err != nil {
		return Link{}, err
	}
	unlock, err := s.busy.Lock(ctx, string(ref.Owner))
	if err != nil {
		return Link{}, err
	}
	defer unlock()
	until := expires.Truncate(expiryStep).Add(expiryStep)
	sign := func(object string) string { return signer.URL(http.MethodGet, object, until) }
	// Another set, key, address or expiry gives another URL here.
	key := sign(ref.Owner.object(manifestPart + ref.Manifest))
	known := s.accountOf(ref.Owner)
	packed, stored := known.signed[key]
	if !stored {
		packed, err = in.storeDownloads(ctx, ref, sign)
		if err != nil {
			return Link{}, err
		}
		known.signed[key] = packed
	}
	return Link{signer.URL(http.MethodGet, ref.Owner.object(downloadsName(ref.Manifest, packed)), expires), packed}, nil
}

// SignAgain is Sign for the list that an object holds, after a change of key. A set that has gone needs nothing.
func (s *Store) SignAgain(ctx context.Context, list string, signer store.Signer, expires time.Time) error {
	owner, part, _ := strings.Cut(strings.TrimPrefix(list, partPrefix), ".")
	manifest := part[strings.LastIndex(part, "-")+1:]
	_, err := s.Sign(ctx, Ref{Owner: Owner(owner), Manifest: manifest}, signer, expires)
	return ignoreMissing(err)
}

// storeDownloads replaces the set's earlier list. A run that still waits can use the new URLs as well as the old.
func (s shared) storeDownloads(ctx context.Context, ref Ref, sign func(object string) string) (packed bool, err error) {
	set, err := s.locate(ctx, ref)
	if err != nil {
		return false, err
	}
	downloads := wire.PackedDownloads{Single: wire.Downloads{ref.Manifest: sign(set.manifestObject)}}
	for _, next := range set.parts {
		url := sign(set.object(next.name))
		if !next.isPack() {
			downloads.Single[next.name] = url
			continue
		}
		pack := wire.Pack{URL: url}
		for _, file := range next.files {
			pack.Contents = append(pack.Contents, file.SHA256)
		}
		downloads.Packs = append(downloads.Packs, pack)
	}
	packed = len(downloads.Packs) > 0
	body := wire.Encode(downloads.Single)
	if packed {
		body = wire.Encode(downloads)
	}

	name := downloadsName(ref.Manifest, packed)
	if !slices.Contains(s.accountOf(ref.Owner).index.Sets[ref.Manifest], name) {
		_, err = s.extendIndex(ctx, ref.Owner, index{Sets: map[string][]string{ref.Manifest: {name}}})
	}
	if err == nil {
		err = s.objects.Put(ctx, s.container, ref.Owner.object(name), body)
	}
	if err != nil {
		return false, fmt.Errorf("storing the list of downloads: %w", err)
	}
	return packed, nil
}
