//go:build rig

package day_test

import (
	"crypto/md5"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/stretchr/testify/require"

	"github.com/daybook/daybook/internal/day"
	"github.com/daybook/daybook/internal/edit"
	"github.com/daybook/daybook/internal/privacy"
	. "github.com/daybook/daybook/test/testbed"
)

func wantNoRawTable(b *Bed) {
	b.T.Helper()
	tables, err := b.Rig.Glue.GetTables(b.T.Context(), &glue.GetTablesInput{DatabaseName: &b.Rig.Database})
	Must(b.T, err)
	for _, table := range tables.TableList {
		require.NotContains(b.T, *table.Name, "__raw")
	}
}

func TestAMaskedValueIsNowhereInTheBucket(t *testing.T) {
	eachKind(t, func(t *testing.T, kind string) {
		b := newBed(t, hitsWith(kind, maskIP, skipProbe)...)
		b.KeepVersions()
		content := ann(1) + probe(2) + annIP + "\n"
		putHits(b, 1, content)
		insert(b, plan(b))
		wantNoRawTable(b) // A run removes its tables when it ends.
		wantProven(b, b.Run(), tally{rows: 1, skipped: 1, withheld: 1})
		b.RequireSelect("SELECT n, ip FROM "+b.Table(), "1,192.0.2.0")
		wantExpired(t, expireOld(b), 1, nil)
		b.RequireNowhere(annIP, fmt.Sprintf("%x", md5.Sum([]byte(content))))
	})
}

func TestAnErasedValueIsNowhereInTheBucket(t *testing.T) {
	for _, kind := range []string{plain, byRegion, iceberg} {
		t.Run(kind, func(t *testing.T) {
			b := newBed(t, hitsWith(kind)...)
			b.KeepVersions()
			putHits(b, 1, ann(1), bob(2), cy(3))
			putHits(b, 2, ann(4))
			wantState(t, b.Run(), day.Complete)
			require.NotEmpty(t, b.Holding(annIP))
			require.EqualValues(t, 2, b.Erase("ip", annIP).Rows)
			b.RequireNowhere(annIP)

			putHits(b, 3, ann(5), bob(6), cy(7))
			insert(b, plan(b))
			wantNoRawTable(b)
			wantTally(b, b.Run(), tally{rows: 4, erased: 3})
			report := b.Erase("ip", cyIP) // It is in the files that the first erasure wrote.
			require.False(t, slices.ContainsFunc(report.Remaining, func(c edit.Copy) bool { return strings.HasSuffix(c.Kind, "versions") }))
			wantTally(b, audit(b), tally{rows: 2, erased: 5})
			wantHits(b, "2 6")
			b.RequireNowhere(annIP, cyIP)
		})
	}
}

func TestTheMaskKeyComesFromSecretsManager(t *testing.T) {
	const key = "a key that is kept in a secret"
	b := LocalOnS3(t)
	secrets := secretsmanager.NewFromConfig(b.Rig.Config)
	secret, err := secrets.CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{Name: &b.Rig.Bucket, SecretString: new(key + "\n")})
	Must(t, err)
	b.Configure(hitsWith("mask: {who: hash}", "mask_key: "+*secret.ARN)...)
	putHits(b, 1, ann(1))
	wantProven(b, b.Run(), tally{rows: 1})
	require.NotEmpty(t, b.Holding(privacy.Key(key).Hash("annabel")))
	b.RequireNowhere("annabel", key)

	_, err = secrets.DeleteSecret(t.Context(), &secretsmanager.DeleteSecretInput{SecretId: secret.ARN, ForceDeleteWithoutRecovery: new(true)})
	Must(t, err)
	putHits(b, 2, ann(2))
	wantState(t, b.Run(), day.Refused, "reading the mask key")
}
