package loggen

import (
	"strconv"
	"time"
)

var accounts = []string{"111122223333", "444455556666", "777788889999"}

func asDuration(millis int) time.Duration { return time.Duration(millis) * time.Millisecond }

// preciseNow is a random moment in the current line's share of the day.
func (g *Generator) preciseNow() time.Time {
	share := secondsPerDay * time.Second / time.Duration(g.total)
	return g.start.Add(time.Duration(min(g.written, g.total-1))*share + time.Duration(g.rand.Int64N(int64(share))))
}

// appendAddress appends one of the 131,072 addresses that RFC 2544 keeps for benchmarks.
func appendAddress(dst []byte, hash uint64) []byte {
	dst = strconv.AppendUint(append(dst, "198."...), 18+hash>>63, 10)
	dst = strconv.AppendUint(append(dst, '.'), hash>>55&0xff, 10)
	return strconv.AppendUint(append(dst, '.'), hash>>47&0xff, 10)
}

func tlsOf(hash uint64) (cipher, version string) {
	if hash>>12%5 == 0 {
		return "ECDHE-RSA-AES128-GCM-SHA256", "TLSv1.2"
	}
	return "TLS_AES_128_GCM_SHA256", "TLSv1.3"
}

func (g *Generator) appendHex(dst []byte, digits int) []byte {
	var random uint64
	for i := range digits {
		if i%16 == 0 {
			random = g.rand.Uint64()
		}
		dst = append(dst, "0123456789abcdef"[random&0xf])
		random >>= 4
	}
	return dst
}

func (g *Generator) appendUUID(dst []byte) []byte {
	dst = g.appendHex(dst, 8)
	for _, digits := range []int{4, 4, 4, 12} {
		dst = g.appendHex(append(dst, '-'), digits)
	}
	return dst
}

// appendFilled appends the template, with the item's number for each # and a new UUID for each *.
func (g *Generator) appendFilled(dst []byte, template string, item int) []byte {
	for i := range len(template) {
		switch c := template[i]; c {
		case '#':
			dst = strconv.AppendUint(dst, mix(item)>>40, 10)
		case '*':
			dst = g.appendUUID(dst)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}
