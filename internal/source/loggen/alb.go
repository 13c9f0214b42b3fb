package loggen

import (
	"fmt"
	"strconv"
)

const balancer = "app/shop/50dc6c495c0c9188"

// A route is a kind of request to a web shop. In its path, # is an item's number and * a random token.
type route struct {
	method, host, path string
	group              int    // Its target group.
	sizeBits           uint64 // Its responses reach two to this power in bytes.
}

var routes = []route{
	{"GET", "www.example.com", "/products/#", 0, 17},
	{"GET", "api.example.com", "/v2/items/#/price?currency=EUR", 1, 10},
	{"GET", "www.example.com", "/static/img/#.webp", 0, 19},
	{"POST", "api.example.com", "/v2/carts/*/items", 1, 11},
	{"GET", "www.example.com", "/", 0, 16},
	{"GET", "api.example.com", "/v2/search?q=item+#&page=1&session=*", 2, 15},
	{"GET", "www.example.com", "/products/#/reviews?sort=recent", 0, 15},
	{"POST", "api.example.com", "/v2/events", 3, 6},
	{"PUT", "api.example.com", "/v2/users/#/preferences", 1, 9},
	{"GET", "admin.example.com", "/orders/*", 3, 14},
}

var (
	targetGroups = []string{"web/73e2d6bc24d8a067", "api/9f1b44c07e5a3d12", "search/0c8e71aa52f6b934", "internal/e45d09b3c1787f20"}
	statuses     = []string{"200", "200", "200", "200", "200", "304", "302", "201", "404", "401", "500", "503"}
	platforms    = []string{
		"Windows NT 10.0; Win64; x64", "Linux; Android 14; Pixel 8", "Macintosh; Intel Mac OS X 10_15_7",
		"Linux; Android 13; SM-S911B", "X11; Linux x86_64",
	}
)

const (
	visitors = 50_000
	items    = 100_000
)

func (g *Generator) albKey() string {
	now := g.now()
	return fmt.Sprintf("%s/%s_elasticloadbalancing_%s_app.shop.50dc6c495c0c9188_%s_192.0.2.10_%08x.log",
		now.Format("2006/01/02"), accounts[0], region, now.Format("20060102T1504Z"), g.rand.Uint32())
}

// appendALB appends a line of an Application Load Balancer's access log.
func (g *Generator) appendALB(dst []byte) []byte {
	const clock = "2006-01-02T15:04:05.000000Z"
	r, visitor, status := &routes[g.skewed(len(routes))], mix(g.skewed(visitors)), statuses[g.skewed(len(statuses))]
	took := 1 + g.skewed(900)
	ended := g.preciseNow()
	target := "10.0." + strconv.Itoa(r.group) + "." + strconv.Itoa(10+g.rand.IntN(12)) + ":8080"
	targetStatus, times := status, []string{milliseconds(g.skewed(3)), milliseconds(took), milliseconds(g.skewed(2))}
	if status == "503" {
		target, targetStatus, times = "-", "-", []string{"-1", "-1", "-1"}
	}
	kind, protocol := "h2", "HTTP/2.0"
	if visitor>>8%4 == 0 {
		kind, protocol = "https", "HTTP/1.1"
	}
	cipher, tls := tlsOf(visitor)
	received := 30 + g.skewed(600)
	if r.method != "GET" {
		received += g.rand.IntN(4000)
	}
	item := g.skewed(items)

	dst = ended.AppendFormat(appendAll(dst, kind, " "), clock)
	dst = appendAddress(appendAll(dst, " ", balancer, " "), visitor)
	dst = appendAll(dst, ":", strconv.Itoa(1024+g.rand.IntN(64_000)), " ", target, " ", times[0], " ", times[1], " ", times[2])
	dst = appendAll(dst, " ", status, " ", targetStatus, " ", strconv.Itoa(received))
	dst = appendAll(dst, " ", strconv.FormatUint(200+mix(item)>>(64-r.sizeBits), 10))
	dst = g.appendFilled(appendAll(dst, ` "`, r.method, " https://", r.host, ":443"), r.path, item)
	dst = appendBrowser(appendAll(dst, " ", protocol, `" "`), visitor)
	dst = appendAll(dst, `" `, cipher, " ", tls, " arn:aws:elasticloadbalancing:", region, ":", accounts[0])
	dst = appendAll(dst, ":targetgroup/", targetGroups[r.group])
	dst = strconv.AppendInt(append(dst, ` "Root=1-`...), ended.Unix(), 16)
	dst = g.appendHex(append(dst, '-'), 24)
	dst = appendAll(dst, `" "`, r.host, `" "arn:aws:acm:`, region, ":", accounts[0], `:certificate/7c1d52e0-93ab-4f6e-8d27-b5a40c9e61f3" `)
	dst = ended.Add(-asDuration(took)).Truncate(asDuration(1)).AppendFormat(appendAll(dst, strconv.Itoa(10*r.group), " "), clock)
	dst = appendAll(dst, ` "waf,forward" "-" "-" "`, target, `" "`, targetStatus, `" "-" "-" TID_`)
	return append(g.appendHex(dst, 32), ` "-" "-" "-"`+"\n"...)
}

// milliseconds spells fewer than 1,000 of them as seconds.
func milliseconds(n int) string { return "0." + strconv.Itoa(1000 + n)[1:] }

func appendBrowser(dst []byte, visitor uint64) []byte {
	if visitor>>16%10 == 0 {
		return append(dst, clients[visitor>>24%uint64(len(clients))].agent...)
	}
	return appendAll(dst, "Mozilla/5.0 (", platforms[visitor>>24%uint64(len(platforms))], ") AppleWebKit/537.36 (KHTML, like Gecko) Chrome/",
		strconv.FormatUint(100+visitor>>32%28, 10), ".0.0.0 Safari/537.36")
}
