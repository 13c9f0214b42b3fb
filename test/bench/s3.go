package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/glue"
	gluetypes "github.com/aws/aws-sdk-go-v2/service/glue/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"
)

const (
	bucket   = "bench"
	dummyKey = "test"
)

// s3Server is SeaweedFS on loopback, since moto would take longer than any of the tools. Glue is the rig's.
type s3Server struct {
	process   server
	endpoint  string
	s3        *s3.Client
	glue      *glue.Client
	databases []string
}

func (b *bench) startS3(ctx context.Context) (*s3Server, error) {
	rig := os.Getenv("AWS_ENDPOINT_URL")
	if !strings.HasPrefix(rig, "http://127.0.0.1:") {
		return nil, errors.New("AWS_ENDPOINT_URL is not the rig's: run this through `make bench`")
	}
	listeners := strings.Fields("s3.port s3.port.grpc master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc")
	ports, err := freePorts(len(listeners))
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(b.dir, "s3")
	if err != nil {
		return nil, err
	}
	args := strings.Fields("server -s3 -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -s3.port.iceberg=0 " +
		"-master.volumeSizeLimitMB=1024 -volume.max=100 -filer.localSocket=filer.sock -s3.localSocket=s3.sock")
	for i, listener := range listeners {
		args = append(args, "-"+listener+"="+ports[i])
	}
	s := &s3Server{endpoint: "http://127.0.0.1:" + ports[0]}
	session := aws.Config{Region: "us-east-1", Credentials: credentials.NewStaticCredentialsProvider(dummyKey, dummyKey, "")}
	s.s3 = s3.NewFromConfig(session, func(o *s3.Options) { o.BaseEndpoint, o.UsePathStyle = &s.endpoint, true })
	s.glue = glue.NewFromConfig(session, func(o *glue.Options) { o.BaseEndpoint = &rig })
	w := workload{dir: dir, env: []string{"AWS_ACCESS_KEY_ID=" + dummyKey, "AWS_SECRET_ACCESS_KEY=" + dummyKey}}
	s.process, err = start(w.command(filepath.Join(b.tools, "bench/bin/weed"), args...), func() error {
		ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
		defer cancel()
		_, _ = s.s3.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new(bucket)}) // The put shows whether it exists.
		_, err := s.s3.PutObject(ctx, &s3.PutObjectInput{Bucket: new(bucket), Key: new(rand.Text()), Body: strings.NewReader("ready")})
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := s.raceConditionalPuts(ctx); err != nil {
		return nil, errors.Join(err, s.stop(ctx))
	}
	return s, nil
}

func (s *s3Server) env() []string { return []string{"AWS_ENDPOINT_URL_S3=" + s.endpoint} }

// newDatabase returns a name that no run has used. The database goes when the server stops.
func (s *s3Server) newDatabase() string {
	name := fmt.Sprintf("bench_%d_%d", os.Getpid(), len(s.databases))
	s.databases = append(s.databases, name)
	return name
}

func (s *s3Server) stop(ctx context.Context) (failures error) {
	s.process.stop()
	for _, name := range s.databases {
		_, err := s.glue.DeleteDatabase(ctx, &glue.DeleteDatabaseInput{Name: &name})
		if _, absent := errors.AsType[*gluetypes.EntityNotFoundException](err); !absent {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}

// raceConditionalPuts checks what daybook's state files rest on: of several puts with one condition, just one succeeds.
func (s *s3Server) raceConditionalPuts(ctx context.Context) error {
	const rounds, racers = 3, 4 // Few, since the server makes a loser wait for seconds.
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for round := range rounds {
		put := s3.PutObjectInput{Bucket: new(bucket), Key: new(fmt.Sprint("race/", round)), IfNoneMatch: new("*")}
		for _, condition := range []string{"If-None-Match", "If-Match"} {
			var winners atomic.Int32
			var etag atomic.Pointer[string]
			var group errgroup.Group
			for racer := range racers {
				own := put
				own.Body = strings.NewReader(fmt.Sprint(condition, racer))
				group.Go(func() error {
					out, err := s.s3.PutObject(ctx, &own)
					if err == nil {
						winners.Add(1)
						etag.Store(out.ETag)
					}
					return err
				})
			}
			if lost := group.Wait(); winners.Load() != 1 {
				return errors.Join(fmt.Errorf("the S3 server let %d puts with one %s succeed", winners.Load(), condition), lost)
			}
			put.IfNoneMatch, put.IfMatch = nil, etag.Load()
		}
	}
	return nil
}

// upload copies a load's folder to the server.
func (s *s3Server) upload(ctx context.Context, name, source string) (place, error) {
	entries, err := os.ReadDir(filepath.Join(source, dayFolder))
	if err != nil {
		return place{}, err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, entry := range entries {
		group.Go(func() error {
			content, err := os.ReadFile(filepath.Join(source, dayFolder, entry.Name()))
			if err != nil {
				return err
			}
			key := name + "/raw/" + dayFolder + "/" + entry.Name()
			_, err = s.s3.PutObject(ctx, &s3.PutObjectInput{Bucket: new(bucket), Key: &key, Body: bytes.NewReader(content)})
			return err
		})
	}
	err = group.Wait()
	syscall.Sync()
	prefix := "s3://" + bucket + "/" + name
	return place{name: "An S3 server", source: prefix + "/raw", out: prefix + "/out", endpoint: s.endpoint}, err
}
