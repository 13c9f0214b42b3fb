package privacy

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The limits of erasure. Every step of a run reads the digests of all values that stand.
const (
	MaxValueBytes = 1024
	MaxValues     = 1_000_000
)

// Request asks that the rows with some values be erased, now and whenever more arrive.
type Request struct {
	ID      string    `json:"id"`
	At      time.Time `json:"at"`
	Columns []string  `json:"columns"`
	// Datasets, unless it is empty, limits the request to those.
	Datasets []string `json:"datasets,omitempty"`
	Origins  []Origin `json:"origins,omitempty"`

	Values        int    `json:"values"`                   // How many were given.
	Digests       []byte `json:"digests,omitempty"`        // Of those and of their other spellings, until it is cancelled.
	OnlyAddresses bool   `json:"only_addresses,omitempty"` // Of the digests.
	AnyAddress    bool   `json:"any_address,omitempty"`    // Of the values.

	Finished  time.Time `json:"finished,omitzero"` // When the tables were last seen to be without the rows.
	Cancelled time.Time `json:"cancelled,omitzero"`
}

// Stands reports whether arriving rows are still erased.
func (r Request) Stands() bool { return r.Cancelled.IsZero() }

// Size returns how many digests the request has.
func (r Request) Size() int { return len(r.Digests) / storedBytes }

// Check fails if a stored request is damaged.
func (r Request) Check() error {
	if r.Stands() && (len(r.Digests) == 0 || len(r.Digests)%storedBytes != 0) {
		return fmt.Errorf("the digests of request %s are cut short", r.ID)
	}
	return nil
}

// CheckValue fails for a value that names nobody. The error does not quote it.
func CheckValue(value string) error {
	switch {
	case len(value) > MaxValueBytes:
		return fmt.Errorf("is longer than %d bytes", MaxValueBytes)
	case !utf8.ValidString(value):
		return errors.New("is not UTF-8")
	case !strings.ContainsFunc(value, isWordRune):
		return errors.New("has no letter or digit, so it would match rows of everyone: take it out")
	case slices.Contains([]string{"null", "NULL", "true", "false", "N/A", "#N/A", `\N`}, value):
		return errors.New("is a word for a missing value or a flag, so it would match rows of everyone: take it out")
	case strings.Contains(value, "/") && isNetwork(value):
		return errors.New("is a range of addresses, and only whole values are compared: list the addresses")
	}
	return nil
}

func isNetwork(value string) bool {
	_, err := netip.ParsePrefix(value)
	return err == nil
}

// IsAddress reports whether the value is an IP address.
func IsAddress(value string) bool { return isAddress([]byte(value)) }

// IsTruncated reports whether the value is what TruncateIP makes of every address of a network.
func IsTruncated(value string) bool {
	address, err := netip.ParseAddr(value)
	return err == nil && networkOf(address) == address.Unmap()
}

// Spellings returns the values, the other ways in which logs write them, and what each key hashes those to.
func Spellings(values []string, keys []Key) (all []string, onlyAddresses bool) {
	all, onlyAddresses = slices.Clone(values), len(keys) == 0
	for _, value := range values {
		switch address, err := netip.ParseAddr(value); {
		case err != nil || address.Zone() != "":
			onlyAddresses = false
			for _, other := range []string{norm.NFC.String(value), norm.NFD.String(value), strings.ReplaceAll(value, " ", "+")} {
				if other != value { // An accent may be a character of its own, and a form in a URL has + for a space.
					all = append(all, other)
				}
			}
		case address.Is6():
			groups := strings.Split(address.StringExpanded(), ":")
			for i, group := range groups {
				groups[i] = strings.TrimLeft(group[:3], "0") + group[3:]
			}
			all = append(all, address.Unmap().String(), strings.ToUpper(address.Unmap().String()), address.StringExpanded(), strings.Join(groups, ":"))
		}
	}
	for _, value := range all[:len(all):len(all)] {
		for _, key := range keys {
			all = append(all, key.Hash(value))
		}
	}
	return all, onlyAddresses
}
