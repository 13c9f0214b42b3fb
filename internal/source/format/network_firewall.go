package format

import (
	"slices"

	"github.com/daybook/daybook/internal/schema"
)

// The alert, flow and TLS logs of Network Firewall, which differ only inside event.
var networkFirewall = define(Format{Name: "network_firewall", JSON: &JSON{}, Fields: slices.Concat(
	required(texts("firewall_name")), texts("availability_zone"), required(epoch(Seconds, "event_timestamp")), verbatim(texts("event")),
	with(slices.Concat(
		typed(schema.Timestamp, "timestamp"), texts("event_type"), typed(schema.BigInt, "flow_id"),
		texts("src_ip"), typed(schema.Int, "src_port"), texts("dest_ip"), typed(schema.Int, "dest_port"), texts("proto app_proto direction"),
		inside("alert", slices.Concat(texts("action"), typed(schema.BigInt, "signature_id"), texts("signature category"), typed(schema.Int, "severity"))),
		inside("verdict", texts("action")), inside("tls", texts("sni")), inside("http", texts("hostname url")),
		inside("netflow", slices.Concat(typed(schema.BigInt, "pkts bytes age"), typed(schema.Timestamp, "start end"))),
	), func(f *Field) { f.From = "event." + f.Source() }),
)})
