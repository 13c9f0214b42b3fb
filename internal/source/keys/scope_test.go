package keys

import (
	"os"
	"path/filepath"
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
			{including("[0-9]*/CloudTrail"), including("x", "666666666666/CloudTrail")},
			{including("*/web*"), including("eu/w*")},
			{including("*/web*"), {Source: root + "/eu/web-1/2024"}},
			{including("a[1]"), {Source: root + "/a[1]"}},
			{{Source: root, Layout: "web/{yyyy}/{MM}/{dd}/"}, {Source: root, Layout: "{app}/{yyyy}/{MM}/{dd}/"}},
			{{Source: root, Exclude: []string{"orders"}}, including("o*")},
		},
		false: {
			{{Source: root}, {Source: root + "2"}},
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

func TestAScopeOverlapsALinkToItsFolder(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(root, "v2"), 0o755))
	require.NoError(t, os.Symlink("v2", filepath.Join(root, "current")))
	linked := Scope{Source: filepath.Join(root, "current")}
	for include, want := range map[string]bool{"v2": true, "current": true, "v1": false} {
		require.Equal(t, want, linked.Overlaps(Scope{Source: root, Include: []string{include}}), include)
	}
}
