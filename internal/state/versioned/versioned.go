// Package versioned loads and stores the JSON files that daybook keeps in a warehouse.
// Each starts with its format version, so that an older daybook refuses a file that it would misread.
package versioned

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/daybook/daybook/internal/fault"
	"github.com/daybook/daybook/internal/store"
)

// Current is the format version that this daybook writes, and the highest that it reads.
const Current = 2

// Header is the first field of every stored document. Embedding it makes a struct a Document.
type Header struct {
	Version int `json:"version"`

	stored string // The store's version of the file, or "" if there was none.
}

func (h *Header) header() *Header { return h }

// SameFile reports whether both were loaded from, or saved as, the same version of a file.
func (h Header) SameFile(other Header) bool { return h.stored == other.stored }

// Document is a pointer to a struct that embeds Header.
type Document interface{ header() *Header }

// DamagedError means that a file is not the JSON that daybook wrote.
type DamagedError struct {
	URL   string
	Cause error
	Fix   string // What the user can do. The owner of the file may know a better way than restoring it.
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("%s is damaged (%v): %s", e.URL, e.Cause, e.Fix)
}

// Damaged returns a DamagedError that is not retried.
func Damaged(url string, cause error) error {
	return &fault.Error{Kind: fault.Failed, Err: &DamagedError{URL: url, Cause: cause, Fix: "restore it"}}
}

// WithFix replaces the advice of a DamagedError. It returns any other error as it is.
func WithFix(err error, fix string) error {
	if damaged, ok := errors.AsType[*DamagedError](err); ok {
		damaged.Fix = fix
	}
	return err
}

// Load fills the document and reports whether the file exists. A key that ends in .gz is gzipped.
// After a DamagedError, Save can still replace the file.
func Load(ctx context.Context, from store.Store, key string, into Document) (found bool, err error) {
	decoder, stored, err := open(ctx, from, key)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	into.header().stored = stored
	text, err := readHeader(decoder, from.URL(key))
	if err != nil {
		return false, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return false, Damaged(from.URL(key), cmp.Or(err, errors.New("it goes on after its end")))
	}
	if err := json.Unmarshal(text, into); err != nil {
		return false, Damaged(from.URL(key), err)
	}
	return true, nil
}

// Save stores the document unless the file has changed since it was loaded, which is store.ErrChanged.
// A document that was not loaded may only create its file.
func Save(ctx context.Context, to store.Store, key string, document Document) error {
	data, err := encode(key, document)
	if err != nil {
		return err
	}
	stored, err := to.Swap(ctx, key, data, document.header().stored)
	if err == nil {
		document.header().stored = stored
	}
	return err
}

// Put stores the document whatever the file holds.
func Put(ctx context.Context, to store.Store, key string, document Document) error {
	data, err := encode(key, document)
	if err != nil {
		return err
	}
	return to.Put(ctx, key, data)
}

// PutRecords stores gzipped JSON Lines below a header line, so that zcat and jq can read them.
func PutRecords[T any](ctx context.Context, to store.Store, key string, records iter.Seq[T]) error {
	var data bytes.Buffer
	packer := gzip.NewWriter(&data)
	encoder := json.NewEncoder(packer)
	if err := encoder.Encode(Header{Version: Current}); err != nil {
		return err
	}
	for record := range records {
		if err := encoder.Encode(record); err != nil {
			return err
		}
	}
	if err := packer.Close(); err != nil {
		return err
	}
	return to.Put(ctx, key, data.Bytes())
}

// LoadRecords reads what PutRecords stored. A missing file is store.ErrNotFound.
func LoadRecords[T any](ctx context.Context, from store.Store, key string, each func(T)) error {
	decoder, _, err := open(ctx, from, key)
	if err != nil {
		return err
	}
	if _, err := readHeader(decoder, from.URL(key)); err != nil {
		return err
	}
	for {
		var record T
		switch err := decoder.Decode(&record); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return Damaged(from.URL(key), err)
		}
		each(record)
	}
}

func isGzipped(key string) bool { return strings.HasSuffix(key, ".gz") }

func open(ctx context.Context, from store.Store, key string) (_ *json.Decoder, stored string, _ error) {
	data, stored, err := from.Get(ctx, key)
	if err != nil {
		return nil, "", err
	}
	var text io.Reader = bytes.NewReader(data)
	if isGzipped(key) {
		if text, err = gzip.NewReader(text); err != nil {
			return nil, "", Damaged(from.URL(key), err)
		}
	}
	return json.NewDecoder(text), stored, nil
}

// readHeader returns the first JSON value. It checks the version alone, since a newer format may type other fields differently.
func readHeader(decoder *json.Decoder, url string) (text json.RawMessage, _ error) {
	var header Header
	if err := decoder.Decode(&text); err != nil {
		return nil, Damaged(url, err)
	}
	switch err := json.Unmarshal(text, &header); {
	case err != nil:
		return nil, Damaged(url, err)
	case header.Version < 1:
		return nil, Damaged(url, errors.New("it has no version"))
	case header.Version > Current:
		return nil, fault.New(fault.Failed, "%s has format version %d and this daybook reads up to %d: upgrade daybook",
			url, header.Version, Current)
	}
	return text, nil
}

func encode(key string, document Document) ([]byte, error) {
	document.header().Version = Current
	var data bytes.Buffer
	if !isGzipped(key) {
		encoder := json.NewEncoder(&data)
		encoder.SetIndent("", "  ")
		err := encoder.Encode(document)
		return data.Bytes(), err
	}
	packer := gzip.NewWriter(&data)
	err := errors.Join(json.NewEncoder(packer).Encode(document), packer.Close())
	return data.Bytes(), err
}
