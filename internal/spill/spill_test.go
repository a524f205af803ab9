package spill_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"logkiln/internal/batch"
	"logkiln/internal/spill"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSorterSortsInAnyMemory(t *testing.T) {
	for seed := range 20 {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		memory := []int{300, 20 << 10, 1 << 20}[seed%3]
		store := spill.NewStore(int64(memory), t.TempDir())
		sorter, prefix := store.NewSorter(memory), strings.Repeat("p", []int{0, 0, 7, 600, 9000}[seed%5])
		var want, got []string
		for range r.IntN(1500) {
			key := []byte(prefix)
			for range r.IntN(20) {
				key = append(key, "\x00\x00\x00a\xff"[r.IntN(5)])
			}
			want = append(want, string(key))
			must(t, sorter.Add(key, key[len(key)/2:]))
		}
		must(t, sorter.Drain(t.Context(), func(key, value []byte) error {
			if got = append(got, string(key)); !bytes.Equal(value, key[len(key)/2:]) {
				t.Fatalf("seed %d: key %.20q has another's value", seed, key)
			}
			return nil
		}))
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Fatalf("seed %d: %d keys came out as %d, or out of order", seed, len(want), len(got))
		}
		must(t, store.Close())
	}
}

func TestChainsKeepOrderAcrossSpills(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	store := spill.NewStore(0, t.TempDir())
	chains, want := store.NewChains(3), make([][]byte, 3)
	for i := range 2000 {
		chain, record := r.IntN(3), bytes.Repeat([]byte{byte(i)}, 1+r.IntN(1<<r.IntN(16)))
		copy(chains.Extend(chain, len(record)), record)
		if want[chain] = append(want[chain], record...); r.IntN(500) == 0 {
			must(t, chains.Spill())
		}
	}
	for i := range want {
		var got, buffer []byte
		chain := chains.Take(i)
		must(t, chain.Read(&buffer, func(records []byte) error { got = append(got, records...); return nil }))
		if chain.Free(); !bytes.Equal(got, want[i]) {
			t.Errorf("chain %d changed", i)
		}
	}
	if chains.Held() != 0 || store.Crowded() {
		t.Error("memory is still lent")
	}
	must(t, store.Close())
}

func TestKeysOrderAsValuesDo(t *testing.T) {
	// Each ascends, and its last row is made NULL.
	for _, column := range []*batch.Column{
		{Type: batch.Text, Text: []string{"", "\x00", "\x00\x00", "\x00\x01", "\x01", "a", "a\x00b", "abcdefgh", "abcdefghi", "中", ""}},
		{Type: batch.Int, Int: []int64{math.MinInt64, -257, -256, -2, -1, 0, 1, 255, 256, math.MaxInt64, 0}},
		{Type: batch.Float, Float: []float64{math.Inf(-1), -2, -5e-324, 0, 0.5, math.Inf(1), math.NaN(), 0}},
	} {
		rows := len(column.Text) + len(column.Int) + len(column.Float)
		column.Null = append(make([]bool, rows-1), true)
		var previous, previousReversed []byte
		for row := range rows {
			key := spill.AppendValue(nil, column, row)
			reversed := bytes.Clone(key)
			spill.Reverse(reversed)
			if row > 0 && (bytes.Compare(previous, key) >= 0 || spill.Leading(previous) > spill.Leading(key) ||
				bytes.Compare(previousReversed, reversed) < 0 != column.Null[row]) {
				t.Errorf("%s: row %d is out of order", column.Type, row)
			}
			read := &batch.Column{Type: column.Type}
			read.Resize(1)
			rest := spill.ReadValue(append(bytes.Clone(key), 0xff), read, 0)
			if len(rest) != 1 || !bytes.Equal(spill.AppendValue(nil, read, 0), key) || spill.ValueLen(reversed) != len(key) {
				t.Errorf("%s: row %d does not read back", column.Type, row)
			}
			previous, previousReversed = key, reversed
		}
	}
}
