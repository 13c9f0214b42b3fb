//go:build rig

package athenaserver_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/glue"
	gluetypes "github.com/aws/aws-sdk-go-v2/service/glue/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"

	"github.com/daybook/daybook/test/rig"
	"github.com/daybook/daybook/test/rig/athenaserver"
)

func errorCode(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return fmt.Sprint(err)
}

func TestOtherServicesReachMotoAndAreRecorded(t *testing.T) {
	r, ctx := rig.Start(t), t.Context()
	role := must(sts.NewFromConfig(r.Config).AssumeRole(ctx, &sts.AssumeRoleInput{
		RoleArn: aws.String("arn:aws:iam::111122223333:role/logs"), RoleSessionName: aws.String("test"),
	}))(t).Credentials
	abroad := r.Config.Copy()
	abroad.Region = "eu-west-1"
	abroad.Credentials = credentials.NewStaticCredentialsProvider(*role.AccessKeyId, *role.SecretAccessKey, *role.SessionToken)

	key, objects := "a b/day=1//é+%2F?.log", s3.NewFromConfig(abroad)
	must(objects.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &r.Bucket, Key: &key, Body: strings.NewReader("text"), IfNoneMatch: aws.String("*"),
		ServerSideEncryption: s3types.ServerSideEncryptionAwsKms, SSEKMSKeyId: aws.String("alias/logs"),
	}))(t)
	head := must(objects.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &r.Bucket, Key: &key}))(t)
	must(objects.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: &r.Bucket, Prefix: aws.String("a b/")}))(t)
	must(glue.NewFromConfig(abroad).CreateDatabase(ctx, &glue.CreateDatabaseInput{DatabaseInput: &gluetypes.DatabaseInput{Name: &r.Database}}))(t)
	must(sqs.NewFromConfig(r.Config).ListQueues(ctx, &sqs.ListQueuesInput{}))(t)

	equal(t, "size", *head.ContentLength, 4)
	equal(t, "object", string(r.Get(t, key)), "text")
	equal(t, "databases Trino sees", len(r.Query(t, "SHOW SCHEMAS LIKE '"+r.Database+"'")), 1)
	id := *role.AccessKeyId
	equal(t, "calls", fmt.Sprintf("%+v", r.Athena.Calls()), fmt.Sprintf("%+v", []athenaserver.Call{
		{Service: "sts", Operation: "AssumeRole", Region: "us-east-1", AccessKeyID: "test"},
		{Service: "s3", Operation: "PutObject", Region: "eu-west-1", AccessKeyID: id, Bucket: r.Bucket, Key: key, SSE: "aws:kms", SSEKMSKeyID: "alias/logs", IfNoneMatch: "*"},
		{Service: "s3", Operation: "HeadObject", Region: "eu-west-1", AccessKeyID: id, Bucket: r.Bucket, Key: key},
		{Service: "s3", Operation: "ListObjectsV2", Region: "eu-west-1", AccessKeyID: id, Bucket: r.Bucket, Prefix: "a b/"},
		{Service: "glue", Operation: "CreateDatabase", Region: "eu-west-1", AccessKeyID: id},
		{Service: "sqs", Operation: "ListQueues", Region: "us-east-1", AccessKeyID: "test"},
	}))
}

func TestCallHookCanLoseTheReplyToAWrite(t *testing.T) {
	r := rig.Start(t)
	r.Athena.SetCallHook(func(_ athenaserver.Call, w http.ResponseWriter, request *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), request)
		w.WriteHeader(http.StatusForbidden)
	})
	_, err := s3.NewFromConfig(r.Config).PutObject(t.Context(), &s3.PutObjectInput{Bucket: &r.Bucket, Key: aws.String("k"), Body: strings.NewReader("text")})
	equal(t, "error", errorCode(err), "Forbidden")
	equal(t, "object", string(r.Get(t, "k")), "text")
}

func TestOneOfTwentyConditionalWritersWins(t *testing.T) {
	r := rig.Start(t)
	objects := s3.NewFromConfig(r.Config)
	race := func(in s3.PutObjectInput, label string) (etag *string) {
		var mu sync.Mutex
		var writers sync.WaitGroup
		var winners [][]byte
		for writer := range 20 {
			writers.Go(func() {
				body, in := fmt.Appendf(nil, "%s %d", label, writer), in
				in.Body = bytes.NewReader(body)
				out, err := objects.PutObject(t.Context(), &in)
				if err != nil {
					equal(t, "a loser's error", errorCode(err), "PreconditionFailed")
					return
				}
				mu.Lock()
				defer mu.Unlock()
				winners, etag = append(winners, body), out.ETag
			})
		}
		writers.Wait()
		if len(winners) != 1 {
			t.Fatalf("%s: %d writers won, want 1", label, len(winners))
		}
		equal(t, "the object is the winner's", bytes.Equal(r.Get(t, *in.Key), winners[0]), true)
		return etag
	}
	for round := range 5 {
		key := aws.String(fmt.Sprint("state-", round))
		etag := race(s3.PutObjectInput{Bucket: &r.Bucket, Key: key, IfNoneMatch: aws.String("*")}, "create")
		race(s3.PutObjectInput{Bucket: &r.Bucket, Key: key, IfMatch: etag}, "swap")
	}
}

func TestSwappingAMissingObjectIsNoSuchKey(t *testing.T) {
	r := rig.Start(t)
	_, err := s3.NewFromConfig(r.Config).PutObject(t.Context(), &s3.PutObjectInput{Bucket: &r.Bucket, Key: aws.String("gone"), IfMatch: aws.String(`"0"`)})
	equal(t, "error", errorCode(err), "NoSuchKey")
}

func TestAReadOrADeleteOfAnotherVersionIsRefused(t *testing.T) {
	r, ctx := rig.Start(t), t.Context()
	objects, key := s3.NewFromConfig(r.Config), aws.String("k")
	old := must(objects.PutObject(ctx, &s3.PutObjectInput{Bucket: &r.Bucket, Key: key, Body: strings.NewReader("old")}))(t).ETag
	r.Put(t, *key, []byte("new"))

	_, err := objects.GetObject(ctx, &s3.GetObjectInput{Bucket: &r.Bucket, Key: key, IfMatch: old})
	equal(t, "read", errorCode(err), "PreconditionFailed")
	_, err = objects.GetObject(ctx, &s3.GetObjectInput{Bucket: &r.Bucket, Key: key, IfMatch: old, Range: aws.String("bytes=1-")})
	equal(t, "read of a range", errorCode(err), "PreconditionFailed")
	_, err = objects.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &r.Bucket, Key: key, IfMatch: old})
	equal(t, "delete", errorCode(err), "PreconditionFailed")
	equal(t, "object", string(r.Get(t, *key)), "new")
}

func TestAnUpdateOfAnEarlierTableVersionIsRefused(t *testing.T) {
	r, ctx := rig.Start(t), t.Context()
	catalog, table := glue.NewFromConfig(r.Config), &gluetypes.TableInput{Name: aws.String("t")}
	must(catalog.CreateDatabase(ctx, &glue.CreateDatabaseInput{DatabaseInput: &gluetypes.DatabaseInput{Name: &r.Database}}))(t)
	must(catalog.CreateTable(ctx, &glue.CreateTableInput{DatabaseName: &r.Database, TableInput: table}))(t)
	first := must(catalog.GetTable(ctx, &glue.GetTableInput{DatabaseName: &r.Database, Name: table.Name}))(t).Table.VersionId

	update := &glue.UpdateTableInput{DatabaseName: &r.Database, TableInput: table, VersionId: first}
	must(catalog.UpdateTable(ctx, update))(t)
	_, err := catalog.UpdateTable(ctx, update)
	equal(t, "error", errorCode(err), "ConcurrentModificationException")
}
