package filestore

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func numberedFiles(count int, size func() int64) (manifest wire.Manifest) {
	for i := range count {
		path := fmt.Sprintf("/app/%05d", i)
		manifest.Entries = append(manifest.Entries, wire.FileEntry{Path: path, Kind: wire.KindFile, SHA256: digestOf([]byte(path)), Size: size()})
	}
	return manifest
}

func partNames(manifest wire.Manifest) (names []string) {
	for _, next := range layOut(manifest) {
		names = append(names, next.name)
	}
	return names
}

func TestTheLayoutOfAStoredSetNeverChanges(t *testing.T) {
	var size int64
	manifest := numberedFiles(2000, func() int64 {
		size = (size*31 + 7) % 140_000
		return size
	})
	const want = "6875f744e2542898aa196d41baff4a4cde12ce4632a190a525bface8c127b423"
	if got := digestOf(wire.Encode(partNames(manifest))); got != want {
		t.Errorf("the parts have the digest %s, want %s", got, want)
	}
}

func TestOnlyManySmallFilesArePacked(t *testing.T) {
	for _, test := range []struct {
		files  int
		size   int64
		packed bool
	}{{32, 1, false}, {33, 1, true}, {33, 128 << 10, true}, {33, 128<<10 + 1, false}, {33, 0, false}} {
		parts := layOut(numberedFiles(test.files, func() int64 { return test.size }))
		if slices.ContainsFunc(parts, part.isPack) != test.packed {
			t.Errorf("%+v has %d parts", test, len(parts))
		}
	}
}

func TestPacksHoldEachFileOnceWithinTheirLimits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		most := 1 + random.Int64N(2*smallBytes)
		manifest := numberedFiles(1+random.IntN(1000), func() int64 { return 1 + random.Int64N(most) })
		var files int
		seen := map[string]bool{}
		for _, next := range layOut(manifest) {
			if next.isPack() && (next.size > packBytes || len(next.files) > packFiles) {
				t.Fatalf("a pack has %d files and %d bytes", len(next.files), next.size)
			}
			for _, file := range next.files {
				files++
				seen[file.SHA256] = true
			}
		}
		if files != len(manifest.Entries) || len(seen) != files {
			t.Fatalf("the parts have %d files, %d of them distinct, want %d", files, len(seen), len(manifest.Entries))
		}
	}
}

func TestAnEditLeavesMostPacksAsTheyWere(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	manifest := numberedFiles(2000, func() int64 { return 4000 })
	before := partNames(manifest)
	filesSent := func(entries []wire.FileEntry) (files int) {
		for _, next := range layOut(wire.Manifest{Entries: entries}) {
			if !slices.Contains(before, next.name) {
				files += len(next.files)
			}
		}
		return files
	}
	for range 25 {
		at := random.IntN(len(manifest.Entries))
		changed := slices.Clone(manifest.Entries)
		changed[at].SHA256 = digestOf([]byte("new"))
		added := changed[at]
		added.Path += "-new"
		edits := map[string][]wire.FileEntry{
			"changed": changed,
			"added":   slices.Insert(slices.Clone(manifest.Entries), at+1, added),
			"removed": slices.Delete(slices.Clone(manifest.Entries), at, at+1),
		}
		for edit, entries := range edits {
			if sent := filesSent(entries); sent >= 200 {
				t.Errorf("with file %d %s, %d are sent", at, edit, sent)
			}
		}
	}
}
