package format

import (
	"slices"
	"strings"

	"github.com/daybook/daybook/internal/schema"
)

// CloudFront's standard logs, legacy and v2.
var cloudfront = func() *Format {
	fields := slices.Concat(
		typed(schema.Date, "date"), texts("time x_edge_location"), typed(schema.BigInt, "sc_bytes"), texts("c_ip cs_method cs_host cs_uri_stem"),
		typed(schema.Int, "sc_status"), one("cs_referrer", schema.String, "cs(Referer)"),
		texts("cs_user_agent cs_uri_query cs_cookie x_edge_result_type x_edge_request_id x_host_header cs_protocol"),
		typed(schema.BigInt, "cs_bytes"), typed(schema.Double, "time_taken"),
		texts("x_forwarded_for ssl_protocol ssl_cipher x_edge_response_result_type cs_protocol_version fle_status"),
		typed(schema.Int, "fle_encrypted_fields c_port"), typed(schema.Double, "time_to_first_byte"), texts("x_edge_detailed_result_type sc_content_type"),
		typed(schema.BigInt, "sc_content_len sc_range_start sc_range_end"),
	)
	return define(Format{Name: "cloudfront", Fields: fields, Dash: true, Delimited: &Delimited{
		Separator: '\t', Order: orderOf(fields), HeaderPattern: `^#[Ff]ields:(.*)`, Comment: "#",
		Versions: Versions{Widths: []int{12, 15, 18, 19, 23, 24, 26, 33}},
	}}).revised(
		forms{anySeparator: true, marks: []string{"x-edge-location", "x-edge-request-id", "x-edge-result-type", "x-host-header", "DistributionId"}},
		epoch(Seconds, "timestamp"), with(epoch(Millis, "timestamp_ms"), func(f *Field) { f.From = "timestamp(ms)" }),
		one("distribution_id", schema.String, "DistributionId"),
		with(slices.Concat(
			typed(schema.Double, "origin_fbl origin_lbl"), typed(schema.BigInt, "asn"),
			texts("c_country cache_behavior_path_pattern distribution_tenant_id connection_id viewer_request_log_data viewer_response_log_data"),
		), func(f *Field) { f.From = strings.ReplaceAll(f.Name, "_", "-") }),
	)
}()
