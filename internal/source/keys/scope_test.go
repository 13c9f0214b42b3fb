package keys

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestScopesOverlapUnlessTheirConfigsRuleItOut(t *testing.T) {
	const root = "s3://b/logs"
	including := func(patterns ...string) Scope { return Scope{Source: root, Include: patterns} }
	for want, pairs := range map[bool][][2]Scope{
		true: {
			{{Source: root}, {Source: root}},
			{{Source: root}, {Source: root + "/a[1]/2024"}},
			{{Source: root, Preset: "alb"}, {Source: root}},
			{including("[0-9]*/CloudTrail"), including("x", "666666666666/CloudTrail")},
			{including("*/web*"), including("eu/w*")},
			{including("*/web*"), {Source: root + "/eu/web-1/2024"}},
			{including("a[1]"), {Source: root + "/a[1]"}},
			{{Source: root, Layout: "web/{yyyy}/{MM}/{dd}/"}, {Source: root, Layout: "{app}/{yyyy}/{MM}/{dd}/"}},
			{{Source: root, Exclude: []string{"orders"}}, including("o*")},
		},
		false: {
			{{Source: root}, {Source: root + "2"}},
			{{Source: root, Preset: "alb"}, {Source: root, Preset: "nlb"}},
			{including("*/web*"), including("*/orders*")},
			{including("[0-9]*/CloudTrail"), including("o-*/[0-9]*/CloudTrail")},
			{including("*/web*"), {Source: root + "/eu/orders"}},
			{{Source: root, Layout: "web/{yyyy}/{MM}/{dd}/"}, {Source: root, Layout: "orders-{yyyy}-{MM}-{dd}"}},
			{{Source: root, Layout: "web/{yyyy}/{MM}/{dd}/"}, {Source: root + "/orders"}},
			{{Source: root, Exclude: []string{"ord*"}}, {Source: root + "/eu/orders"}},
			{{Source: root, Exclude: []string{"orders"}}, including("orders")},
		},
	} {
		for _, pair := range pairs {
			require.Equal(t, want, pair[0].Overlaps(pair[1]), "%+v", pair)
			require.Equal(t, want, pair[1].Overlaps(pair[0]), "%+v, the other way round", pair)
		}
	}
}
