package privacy

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"net/netip"
	"regexp"
	"slices"

	"github.com/daybook/daybook/internal/schema"
	"github.com/daybook/daybook/internal/source/format"
)

// The leading bits of an address that TruncateIP keeps.
const keptIPv4Bits, keptIPv6Bits = 24, 48

// Mask changes a row of the format's TableColumns, whose record parses.
func (f *Filter) Mask(row []format.Value) {
	f.secrets = f.secrets[:0]
	for _, at := range f.emptied {
		row[at] = format.Value{Null: true}
	}
	for i := range f.masks { // First, since a holder's own mask may leave it no JSON.
		m := &f.masks[i]
		for _, h := range m.holders {
			if v := &row[h.at]; !v.Null {
				v.Text = format.ReplaceJSONAt(v.Text, h.path, func(old []byte) []byte { return f.apply(m.Mask, old) })
			}
		}
	}
	for i := range f.masks {
		switch m, own := &f.masks[i], &row[f.masks[i].at]; {
		case own.Null:
		case m.isJSON:
			own.Text = f.applyToJSON(m.Mask, own.Text)
			own.Null = own.Text == nil
		case m.kind == schema.String:
			own.Text = f.apply(m.Mask, own.Text)
			own.Null = own.Text == nil
		default:
			if m.kind != schema.Boolean {
				f.hide(own.Text, removed)
			}
			if m.kind == schema.Int || m.kind == schema.BigInt {
				f.apply(Remove, f.keep(spell(m.kind, own, f.room)))
			}
			if *own = (format.Value{Null: true}); m.nanos >= 0 {
				row[m.nanos] = format.Value{Null: true}
			}
		}
	}
	if len(f.secrets) > 0 {
		f.replaceCopies(row)
	}
}

// applyToJSON masks what a string says and not its quotes, so that it has the hash and the copies of the same text elsewhere.
func (f *Filter) applyToJSON(mask Mask, value []byte) []byte {
	text := value
	if said := ""; value[0] == '"' && json.Unmarshal(value, &said) == nil {
		text = []byte(said)
	}
	switch masked := f.apply(mask, text); {
	case masked == nil:
		return nil
	case bytes.Equal(masked, text):
		return value
	default:
		return asJSON(masked)
	}
}

func (f *Filter) keep(text []byte) []byte {
	start := len(f.grow(len(text)))
	return f.since(start, append(f.text, text...))
}

// grow makes room for a new value. Earlier ones stay where they are, for as long as a row points at them.
func (f *Filter) grow(n int) []byte {
	const block = 64 << 10
	if cap(f.text)-len(f.text) < n {
		f.text = make([]byte, 0, max(block, n))
	}
	return f.text
}

// since returns what was appended to f.text from start on.
func (f *Filter) since(start int, appended []byte) []byte {
	f.text = appended
	return slices.Clip(appended[start:])
}

// apply returns the masked text, or nil for NULL, and notes what it has hidden.
func (f *Filter) apply(mask Mask, text []byte) []byte {
	switch mask {
	case Hash:
		f.mac.Reset()
		f.mac.Write(text)
		start := len(f.grow(2 * f.mac.Size()))
		return f.hide(text, f.since(start, hex.AppendEncode(f.text, f.mac.Sum(f.room[:0]))))
	case StripQuery:
		return f.stripQuery(text)
	case TruncateIP:
		if masked := f.truncateAll(text); masked != nil {
			return masked
		}
	default:
	}
	f.hide(text, removed)
	return nil
}

// stripQuery also drops a fragment, and keeps the protocol at the end of a request line.
func (f *Filter) stripQuery(text []byte) []byte {
	at := bytes.IndexByte(text, '?')
	if fragment := bytes.IndexByte(text, '#'); fragment >= 0 && (at < 0 || fragment < at) {
		at = fragment
	}
	if at < 0 {
		return text
	}
	end := bytes.LastIndexByte(text, ' ')
	if end < at || !isProtocol.Match(text[end:]) {
		f.hide(text[at+1:], nil)
		return text[:at]
	}
	f.hide(text[at+1:end], nil)
	start := len(f.grow(len(text)))
	return f.since(start, append(append(f.text, text[:at]...), text[end:]...))
}

var (
	isProtocol = regexp.MustCompile(`^ HTTP/[0-9](\.[0-9])?$`)
	// isService matches what CloudTrail has in place of an address when AWS itself made the call.
	isService = regexp.MustCompile(`^(AWS Internal|([a-z][a-z0-9]*(-[a-z][a-z0-9]*)*\.)+amazonaws\.com)$`)
	// listSeparator has the space as CloudFront escapes it too.
	listSeparator = regexp.MustCompile(`,(?: |%20|\\x20)*| +`)
)

// truncateAll takes an address, with or without a port, or a list of them. Other text could be anything, so it becomes nil.
func (f *Filter) truncateAll(text []byte) []byte {
	if masked := f.truncate(text); masked != nil {
		return masked
	}
	if isService.Match(text) {
		return text
	}
	var all [][]byte
	for _, item := range listSeparator.Split(string(text), -1) {
		if masked := f.truncate([]byte(item)); masked != nil {
			all = append(all, masked)
		}
	}
	if len(all) == 0 {
		return nil
	}
	return bytes.Join(all, []byte(", "))
}

func (f *Filter) truncate(text []byte) []byte {
	if isIPv4(text) { // Most are, and netip takes several times as long.
		start := len(f.grow(len(text)))
		return f.hide(text, f.since(start, append(append(f.text, text[:bytes.LastIndexByte(text, '.')]...), ".0"...)))
	}
	address, err := netip.ParseAddr(string(text))
	if err != nil {
		text = bytes.Trim(text, `"`)
		if _, err := netip.ParseAddrPort(string(text)); err == nil {
			text = text[:bytes.LastIndexByte(text, ':')]
		}
		text = bytes.Trim(text, `[]"`) // Of IPv6, or of a list in JSON.
		if address, err = netip.ParseAddr(string(text)); err != nil {
			return nil
		}
	}
	start := len(f.grow(len("ffff:ffff:ffff::")))
	masked := f.hide(text, f.since(start, networkOf(address).AppendTo(f.text)))
	if address.Is6() { // It has many spellings, and a copy is likeliest to have the usual one.
		f.hide(f.keep(address.Unmap().WithZone("").AppendTo(f.room[:0])), masked)
	}
	return masked
}

// networkOf returns what TruncateIP makes of an address.
func networkOf(address netip.Addr) netip.Addr {
	bits := keptIPv6Bits
	if address = address.Unmap(); address.Is4() {
		bits = keptIPv4Bits
	}
	return netip.PrefixFrom(address, bits).Masked().Addr()
}

// isIPv4 reports whether the text is four numbers up to 255, with dots between them and no leading zeros.
func isIPv4(text []byte) bool {
	dots, number := 0, -1
	for _, c := range text {
		switch {
		case c == '.' && number >= 0:
			dots, number = dots+1, -1
		case c-'0' > 9 || number == 0:
			return false
		default:
			if number = max(number, 0)*10 + int(c-'0'); number > 255 {
				return false
			}
		}
	}
	return dots == 3 && number >= 0
}
