package privacy

import (
	"crypto/sha256"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// A request stores each value as its length, a hint that rules out most other text quickly, and a salted SHA-256.
const (
	lengthBytes = 2
	hintBytes   = 3
	digestBytes = 16
	storedBytes = lengthBytes + hintBytes + digestBytes
)

// Salt makes the digests of one warehouse useless for another's.
type Salt []byte

func (s Salt) digest(value []byte) [digestBytes]byte {
	var room [128]byte
	sum := sha256.Sum256(append(append(room[:0], s...), value...))
	return [digestBytes]byte(sum[:])
}

func hintOf(value []byte) uint32 { return uint32(xxhash.Sum64(value) >> (64 - 8*hintBytes)) }

// Digests returns the values as a request stores them. The same values give the same bytes, in any order.
func (s Salt) Digests(values []string) []byte {
	stored := make([][]byte, len(values))
	for i, value := range values {
		hint, digest := hintOf([]byte(value)), s.digest([]byte(value))
		stored[i] = binary.BigEndian.AppendUint16(nil, uint16(len(value)))
		stored[i] = append(append(stored[i], byte(hint>>16), byte(hint>>8), byte(hint)), digest[:]...)
	}
	slices.SortFunc(stored, slices.Compare)
	return slices.Concat(slices.CompactFunc(stored, slices.Equal)...)
}

// A digestSet finds values by their digests.
type digestSet struct {
	salt    Salt
	lengths []int    // Sorted.
	hints   []uint64 // A bit for each hint's last bits, which is quicker than a map. Their number is a power of two.
	digests map[[digestBytes]byte]bool
	// onlyAddresses means that all the values are IP addresses, which most text can be seen not to hold.
	onlyAddresses bool
	noNetworks    bool // It leaves out the values that TruncateIP makes of other addresses too.
}

// newDigestSet has room for that many digests, with few enough bits set that other text seldom needs its own digest.
func newDigestSet(salt Salt, size int) *digestSet {
	words := min(1<<bits.Len(uint(size)), 1<<(8*hintBytes)/64)
	return &digestSet{salt: salt, hints: make([]uint64, words), digests: map[[digestBytes]byte]bool{}, onlyAddresses: true}
}

func (s *digestSet) bitOf(hint uint32) (word *uint64, bit uint64) {
	return &s.hints[int(hint/64)&(len(s.hints)-1)], 1 << (hint % 64)
}

func (s *digestSet) add(r Request) {
	s.onlyAddresses = s.onlyAddresses && r.OnlyAddresses
	for stored := range slices.Chunk(r.Digests, storedBytes) {
		length := int(binary.BigEndian.Uint16(stored))
		if at, known := slices.BinarySearch(s.lengths, length); !known {
			s.lengths = slices.Insert(s.lengths, at, length)
		}
		word, bit := s.bitOf(binary.BigEndian.Uint32(stored[lengthBytes:]) >> 8)
		*word |= bit
		s.digests[[digestBytes]byte(stored[lengthBytes+hintBytes:])] = true
	}
}

func (s *digestSet) has(text []byte) bool {
	word, bit := s.bitOf(hintOf(text))
	return *word&bit != 0 && s.digests[s.salt.digest(text)] && (!s.noNetworks || !IsTruncated(string(text)))
}

// A wordTest says whether a value at text[start:end], which no ASCII letter or digit touches, counts as found.
type wordTest func(text []byte, start, end int) bool

// hasWord reports whether a value is a word of the text, as it is written or without its escapes.
func (s *digestSet) hasWord(text []byte, onlyAddresses bool, counts wordTest) bool {
	for range 3 { // CloudFront encodes a URL twice.
		if len(text) < s.lengths[0] {
			return false
		}
		if s.search(text, onlyAddresses, counts) {
			return true
		}
		text = unescape(text)
	}
	return false
}

func (s *digestSet) search(text []byte, onlyAddresses bool, counts wordTest) bool {
	if !onlyAddresses && !s.onlyAddresses {
		return s.searchBetween(text, 0, len(text), counts)
	}
	for start := 0; start < len(text); start++ {
		end, marks := start, 0
		for ; end < len(text) && addressBytes[text[end]] > 0; end++ {
			marks += int(addressBytes[text[end]]) - 1
		}
		if marks >= 2 && s.searchBetween(text, start, end, counts) {
			return true
		}
		start = end
	}
	return false
}

// addressBytes is 1 for the digits of an address, and 2 for the marks between them.
var addressBytes = func() (kinds [256]byte) {
	for c := range kinds {
		if isHex(byte(c)) {
			kinds[c] = 1
		}
	}
	kinds['.'], kinds[':'] = 2, 2
	return kinds
}()

func (s *digestSet) searchBetween(text []byte, from, to int, counts wordTest) bool {
	for start := from; start+s.lengths[0] <= to; start++ {
		if start > 0 && isAlphanumeric(text[start-1]) {
			continue
		}
		for _, length := range s.lengths {
			end := start + length
			if end > to {
				break
			}
			if (end == len(text) || !isAlphanumeric(text[end])) && s.has(text[start:end]) && counts(text, start, end) {
				return true
			}
		}
	}
	return false
}
