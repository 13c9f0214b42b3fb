// Package loggen makes up realistic logs: of S3 server access, of a load balancer, and of CloudTrail.
// The same seed gives the same bytes.
package loggen

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/daybook/daybook/internal/calendar"
)

const secondsPerDay = 24 * 60 * 60

// One request in so many has each oddity of real logs.
const (
	multiDeleteOdds = 400
	repeatOdds      = 500
	quotedAgentOdds = 300
	oldLayoutOdds   = 200
)

// Generator writes the lines of one day. Every line parses. It is not safe for concurrent use.
type Generator struct {
	rand    *rand.Rand
	start   time.Time
	total   int
	written int
	pending []byte // Lines made but not yet handed out.
	scratch []byte

	stamp     []byte // The time of stampedAt as a line spells it.
	stampedAt time.Time
}

// New returns a Generator whose times rise through the day over totalLines lines.
// Any further lines stay in the day's last second.
func New(seed uint64, day calendar.Day, totalLines int) *Generator {
	start := day.Start()
	return &Generator{rand: rand.New(rand.NewPCG(seed, uint64(start.Unix()))), start: start, total: max(1, totalLines)}
}

// AppendLine appends the next line of an S3 server access log, with its newline.
func (g *Generator) AppendLine(dst []byte) []byte {
	if len(g.pending) == 0 {
		g.scratch = g.appendRequest(g.scratch[:0])
		g.pending = g.scratch
	}
	end := bytes.IndexByte(g.pending, '\n') + 1
	dst = append(dst, g.pending[:end]...)
	g.pending = g.pending[end:]
	g.written++
	return dst
}

func (g *Generator) now() time.Time {
	second := min(int64(g.written)*secondsPerDay/int64(g.total), secondsPerDay-1)
	return g.start.Add(time.Duration(second) * time.Second)
}

// request is what the lines of one request share.
type request struct {
	bucket *bucket
	client *client
	action *action
	ip     int
	object int
	id     [16]byte
	hostID [76]byte
	fields int // How many fields S3 wrote at the time.
}

// appendRequest appends the lines that one request leaves: usually one.
func (g *Generator) appendRequest(dst []byte) []byte {
	r := g.newRequest()
	if g.oneIn(multiDeleteOdds) {
		r.action = &multiDelete
		dst = g.appendRecord(dst, &r)
		r.action = &batchDelete
		for range 2 + g.rand.IntN(7) {
			r.object++
			dst = g.appendRecord(dst, &r)
		}
		return dst
	}
	start := len(dst)
	dst = g.appendRecord(dst, &r)
	if g.oneIn(repeatOdds) {
		dst = append(dst, dst[start:]...)
	}
	return dst
}

func (g *Generator) newRequest() request {
	r := request{
		bucket: &buckets[g.skewed(len(buckets))],
		action: g.pickAction(),
		ip:     g.skewed(len(networks) * hostsPerNetwork),
		object: g.skewed(objectsPerBucket),
		fields: 27,
	}
	r.client = &clients[r.ip%len(clients)]
	if r.action.method != "GET" && r.action.method != "HEAD" {
		r.client = &clients[r.ip%signedClients]
	}
	const alphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	var random [56]byte
	for i := 0; i < len(random); i += 8 {
		binary.LittleEndian.PutUint64(random[i:], g.rand.Uint64())
	}
	base64.StdEncoding.Encode(r.hostID[:], random[:])
	for i := range r.id {
		r.id[i] = alphabet[g.rand.Uint64()%32]
	}
	if g.oneIn(oldLayoutOdds) {
		r.fields = []int{18, 24, 25, 26}[g.rand.IntN(4)]
	}
	return r
}

func (g *Generator) appendRecord(dst []byte, r *request) []byte {
	if now := g.now(); !now.Equal(g.stampedAt) {
		g.stamp, g.stampedAt = now.AppendFormat(g.stamp[:0], "[02/Jan/2006:15:04:05 -0700]"), now
	}
	dst = appendAll(dst, owner, " ", r.bucket.name, " ")
	dst = append(dst, g.stamp...)
	dst = appendAll(dst, " ", networks[r.ip%len(networks)])
	dst = strconv.AppendInt(dst, int64(1+r.ip/len(networks)), 10)
	dst = appendAll(dst, " ", r.client.requester, " ")
	dst = append(dst, r.id[:]...)
	dst = appendAll(dst, " ", r.action.operation, " ")
	if r.action.query == "" {
		dst = r.appendKey(dst)
	} else {
		dst = append(dst, '-')
	}
	if r.action == &batchDelete {
		dst = append(dst, " - 204 - - - - - - -"...)
	} else {
		dst = g.appendExchange(dst, r)
	}
	return append(r.appendConnection(dst), '\n')
}

// appendExchange appends the fields from the request URI to the user agent.
func (g *Generator) appendExchange(dst []byte, r *request) []byte {
	a := r.action
	dst = appendAll(dst, ` "`, a.method, " /", a.query)
	if a.query == "" {
		dst = r.appendKey(dst)
	}
	dst = appendAll(dst, ` HTTP/1.1" `, a.status, " ", a.errorCode)

	size := r.objectSize()
	var sent int64
	switch a.body {
	case wholeObject:
		sent = size
	case partOfObject:
		sent = 1 + g.rand.Int64N(size)
	case document:
		sent = 240 + g.rand.Int64N(120)
	case noBody:
	}
	if a.body == document {
		size = 0
	}
	turnaround := int64(6 + g.skewed(200))
	for _, n := range []int64{sent, size, turnaround + 1 + sent/80_000, turnaround} {
		if n == 0 {
			dst = append(dst, " -"...)
		} else {
			dst = strconv.AppendInt(append(dst, ' '), n, 10)
		}
	}

	referrer, agent := "-", r.client.agent
	if r.client.requester == "-" {
		referrer = referrers[g.skewed(len(referrers))]
	}
	if g.oneIn(quotedAgentOdds) {
		agent = quotedAgents[g.rand.IntN(len(quotedAgents))]
	}
	return appendAll(dst, ` "`, referrer, `" "`, agent, `"`)
}

// appendConnection appends the fields from the version id on.
func (r *request) appendConnection(dst []byte) []byte {
	dst = append(dst, " -"...)
	if r.fields == 18 {
		return dst
	}
	dst = append(append(dst, ' '), r.hostID[:]...)
	sigv, auth, sourceRegion := "SigV4", "AuthHeader", region
	if r.client.requester == "-" {
		sigv, auth, sourceRegion = "-", "-", "-"
	}
	cipher, tls := "TLS_AES_128_GCM_SHA256", "TLSv1.3"
	if r.ip%5 == 1 {
		cipher, tls = "ECDHE-RSA-AES128-GCM-SHA256", "TLSv1.2"
	}
	dst = appendAll(dst, " ", sigv, " ", cipher, " ", auth, " ", r.bucket.name, ".s3."+region+".amazonaws.com ", tls)
	for _, field := range []string{"-", "-", sourceRegion}[:r.fields-24] {
		dst = appendAll(dst, " ", field)
	}
	return dst
}

func (r *request) appendKey(dst []byte) []byte {
	hash := mix(r.object)
	dst = append(dst, r.bucket.folders[hash>>8%uint64(len(r.bucket.folders))]...)
	dst = strconv.AppendUint(dst, hash>>32, 16)
	return append(dst, r.bucket.extension...)
}

// objectSize is the same whenever an object is named, and spreads over many orders of magnitude.
func (r *request) objectSize() int64 {
	hash := mix(r.object)
	return 200 + int64(hash>>20%(1<<(10+hash>>56%r.bucket.sizeBits)))
}

func (g *Generator) pickAction() *action {
	n := g.rand.IntN(100)
	for i := range actions {
		n -= actions[i].percent
		if n < 0 {
			return &actions[i]
		}
	}
	return &actions[0]
}

// skewed returns a number below n, the small ones far more often.
func (g *Generator) skewed(n int) int {
	u := g.rand.Float64()
	return int(u * u * u * float64(n))
}

func (g *Generator) oneIn(n int) bool { return g.rand.IntN(n) == 0 }

// mix scatters consecutive numbers by Fibonacci hashing.
func mix(n int) uint64 { return uint64(n+1) * 0x9E3779B97F4A7C15 }

func appendAll(dst []byte, parts ...string) []byte {
	for _, part := range parts {
		dst = append(dst, part...)
	}
	return dst
}
