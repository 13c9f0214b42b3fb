//go:build rig

package iam_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/test/testbed"
)

// erasePeople runs no query, since the workers load a dataset with rules or a request on either engine.
func erasePeople(t *testing.T, u usage) {
	for _, c := range []struct {
		policy, kind string
		bed          testbed.Maker
	}{
		{"compact", "transactional: false", testbed.Athena},
		{"local", "transactional: true", testbed.LocalOnS3},
	} {
		b := c.bed(t, c.kind, "format: jsonl", "columns: {who: string}", "skip_rows: [{who: probe}]")
		b.KeepVersions()
		for n, people := range [][]string{{"amy", "bob", "probe"}, {"amy"}} { // One file is replaced, and one removed.
			b.Put(testbed.Key(n), visitsOf(people...))
			u.record(b, c.policy, run(b, false))
		}
		u.record(b, c.policy+"+edit", func() { require.EqualValues(t, 2, b.Erase("who", "amy").Rows) })
		b.Put(testbed.Key(2), visitsOf("amy", "eve"))
		u.record(b, c.policy, run(b, false))
		u.record(b, c.policy+"+edit", run(b, true))
		u.record(b, "expire", expire(b, true))
		u.record(b, c.policy+"+edit", func() { testbed.Must(t, b.Request("who", "amy").Cancel(t.Context())) })
	}
}

func hashWithSecret(t *testing.T, u usage) {
	b := testbed.LocalOnS3(t)
	secret, err := secretsmanager.NewFromConfig(b.Rig.Config).CreateSecret(t.Context(),
		&secretsmanager.CreateSecretInput{Name: &b.Rig.Bucket, SecretString: new(strings.Repeat("dummy", 8))})
	testbed.Must(t, err)
	b.Configure("format: jsonl", "columns: {who: string}", "mask: {who: hash}", "mask_key: "+*secret.ARN)
	b.Put(testbed.Key(1), visitsOf("amy"))
	u.record(b, "local+mask_key", run(b, false))
	u.record(b, "expire", expire(b, true))
}

func visitsOf(people ...string) (lines []byte) {
	for _, who := range people {
		lines = append(lines, `{"who":"`+who+`"}`+"\n"...)
	}
	return lines
}
