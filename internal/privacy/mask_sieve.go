package privacy

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
)

const (
	pieceBytes = 4
	longStride = 10 // A longer one takes more time to prepare than it saves.
	sieveBits  = 13
)

// A sieve looks for all of a row's secrets at once, and at only one place in every stride.
// Wherever a secret stands, one of those places is among its first stride bytes.
type sieve struct {
	secrets          []secret
	shortest, stride int
	// pieces has the row's number at the hash of the piece that starts at each such byte, so that it seldom needs clearing.
	pieces [1 << sieveBits]uint8
	row    uint8
}

func pieceAt(text []byte, at int) uint32 {
	return binary.LittleEndian.Uint32(text[at:]) * 0x9E3779B1 >> (32 - sieveBits)
}

func (s *sieve) reset(secrets []secret) {
	s.secrets, s.shortest = secrets, math.MaxInt
	for i := range secrets {
		s.shortest = min(s.shortest, len(secrets[i].text))
	}
	s.stride = min(s.shortest-pieceBytes+1, longStride)
	if s.row++; s.row == 0 {
		s.pieces, s.row = [1 << sieveBits]uint8{}, 1
	}
	for i := range secrets {
		for at := range s.stride {
			s.pieces[pieceAt(secrets[i].text, at)] = s.row
		}
	}
}

// finds reports whether the text contains a secret.
func (s *sieve) finds(text []byte) bool {
	if s.stride < 1 {
		return slices.ContainsFunc(s.secrets, func(one secret) bool { return bytes.Contains(text, one.text) })
	}
	for at := 0; at+pieceBytes <= len(text); at += s.stride {
		if s.pieces[pieceAt(text, at)] != s.row {
			continue
		}
		for i := range s.secrets {
			wanted := s.secrets[i].text
			if bytes.Contains(text[max(0, at-s.stride+1):min(len(text), at+len(wanted))], wanted) {
				return true
			}
		}
	}
	return false
}
