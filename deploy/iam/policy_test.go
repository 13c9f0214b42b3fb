// Package iam_test holds the policies in this folder against what daybook does.
package iam_test

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A statement has only what these policies use, so that a Condition or a NotAction cannot be ignored unseen.
type statement struct {
	Sid, Effect      string
	Action, Resource []string
}

var policies = []string{"compact", "local", "edit", "expire", "prune", "doctor", "mask_key"}

// request is one thing that IAM is asked to allow.
type request struct{ action, resource string }

func load(t *testing.T, name string, placeholders *strings.Replacer) []statement {
	t.Helper()
	text, err := os.ReadFile(name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	var policy struct {
		Version   string
		Statement []statement
	}
	decoder := json.NewDecoder(strings.NewReader(placeholders.Replace(string(text))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&policy); err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	for _, s := range policy.Statement {
		if s.Effect != "Allow" || strings.ContainsAny(strings.Join(s.Action, ""), "*?") {
			t.Fatalf("%s: %s must allow actions by name", name, s.Sid)
		}
	}
	return policy.Statement
}

func (s statement) allows(r request) bool {
	return slices.Contains(s.Action, r.action) && slices.ContainsFunc(s.Resource, func(pattern string) bool {
		return regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$").MatchString(r.resource)
	})
}

func allowed(statements []statement, r request) bool {
	return slices.ContainsFunc(statements, func(s statement) bool { return s.allows(r) })
}

func TestOnlyTheRightPolicyCanDestroy(t *testing.T) {
	const (
		log       = "arn:aws:s3:::RAW_BUCKET/RAW_PREFIX/day=2024-01-01/a"
		warehouse = "arn:aws:s3:::WAREHOUSE_BUCKET/WAREHOUSE_PREFIX/"
		file      = warehouse + "access/day=2024-01-01/a"
		archives  = warehouse + "_daybook/archives/access/2024-01-01/"
		erasures  = warehouse + "_daybook/erasures/"
		glue      = "arn:aws:glue:REGION:ACCOUNT:"
	)
	for r, want := range map[request]string{
		{"s3:PutObject", log}:               "",
		{"s3:DeleteObject", log}:            "expire",
		{"s3:DeleteObjectVersion", log}:     "",
		{"s3:PutObjectTagging", log}:        "expire",
		{"s3:PutObjectVersionTagging", log}: "expire",
		{"s3:PutObject", file}:              "compact local",
		{"s3:DeleteObject", warehouse + "_daybook/drafts/access/a/b.parquet"}: "compact local",
		{"s3:DeleteObject", file}:        "edit prune",
		{"s3:DeleteObjectVersion", file}: "edit",
		{"s3:DeleteObjectVersion", warehouse + "_daybook/receipts/access/2024-01-01/edits.json"}: "",
		{"s3:DeleteObject", warehouse + "_daybook/receipts/access/2024-01-01/state.json"}:        "prune",
		{"s3:DeleteObject", warehouse + "_daybook/receipts/access/2024-01-01/edits.json"}:        "prune",
		{"s3:DeleteObject", archives + "a.tar.zst"}:                                              "prune",
		{"s3:DeleteObjectVersion", archives + "a.tar.zst"}:                                       "",
		{"s3:DeleteObject", archives + "a.index.jsonl.gz"}:                                       "prune",
		{"s3:DeleteObject", archives + "drafts/a.tar.zst"}:                                       "expire prune",
		{"s3:GetObject", erasures + "requests.json"}:                                             "compact local expire",
		{"s3:DeleteObject", erasures + "requests.json"}:                                          "",
		{"s3:DeleteObject", erasures + "id/report.json"}:                                         "",
		{"s3:DeleteObject", erasures + "id/searched/access/2024-01-01.json"}:                     "edit",
		{"secretsmanager:GetSecretValue", "MASK_KEY_ARN"}:                                        "mask_key",
		{"glue:DeleteTable", glue + "table/DATABASE/access"}:                                     "edit prune",
		{"glue:DeleteDatabase", glue + "database/DATABASE"}:                                      "",
	} {
		for _, name := range policies {
			if got := allowed(load(t, name, strings.NewReplacer()), r); got != slices.Contains(strings.Fields(want), name) {
				t.Errorf("%s allows %v: %v", name, r, got)
			}
		}
	}
}

func TestTheLocalEngineGetsNoAthena(t *testing.T) {
	for _, s := range load(t, "local", strings.NewReplacer()) {
		if slices.ContainsFunc(s.Action, func(action string) bool { return strings.HasPrefix(action, "athena:") }) {
			t.Errorf("%s allows %s", s.Sid, s.Action)
		}
	}
}
