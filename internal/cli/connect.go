package cli

import (
	"context"
	"strings"

	"github.com/daybook/daybook/internal/cli/configpath"
	"github.com/daybook/daybook/internal/config"
	"github.com/daybook/daybook/internal/source"
	"github.com/daybook/daybook/internal/temporal"
	"github.com/daybook/daybook/internal/temporal/fleet"
)

const defaultTaskQueue = "daybook"

// connect makes every check that it can before it starts a server or creates a folder.
func (a *app) connect(ctx context.Context, args []string) (*temporal.Session, []string, error) {
	return a.connectWith(ctx, args, temporal.Options{})
}

func (a *app) connectWith(ctx context.Context, args []string, options temporal.Options) (*temporal.Session, []string, error) {
	remote, err := fleet.ClientOptions()
	if err != nil {
		return nil, nil, err
	}
	path, named := configpath.Find(a.configFlag)
	if remote.HostPort != "" && len(args) > 0 && !named && !configpath.Exists(path) {
		session, err := temporal.Remote(ctx, remote, defaultTaskQueue)
		return session, []string{strings.ToLower(args[0])}, err
	}
	p, names, err := a.openDatasets(args)
	if err != nil {
		return nil, nil, err
	}
	if remote.HostPort != "" {
		session, err := temporal.Remote(ctx, remote, p.Config.TaskQueue)
		return session, names, err
	}
	for _, name := range names {
		d, err := p.Dataset(ctx, name)
		if err == nil {
			err = source.CheckRoot(d.Config.Source)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	session, err := a.embed(ctx, p.Config, options)
	return session, names, err
}

// sessionFor connects for work that reads no raw logs.
func (a *app) sessionFor(ctx context.Context, cfg *config.Config) (*temporal.Session, error) {
	remote, err := fleet.ClientOptions()
	switch {
	case err != nil:
		return nil, err
	case remote.HostPort != "":
		return temporal.Remote(ctx, remote, cfg.TaskQueue)
	}
	return a.embed(ctx, cfg, temporal.Options{})
}

func (a *app) embed(ctx context.Context, cfg *config.Config, options temporal.Options) (*temporal.Session, error) {
	options.Waiting = a.noteWaiting
	a.progress("Starting Temporal", 0, 0)
	defer a.stopLive()
	return temporal.Embed(ctx, cfg, options)
}

func (a *app) noteWaiting(pid int) {
	a.note("Waiting for another daybook (pid %d) to finish with this warehouse.", pid)
}

// closeSession reports a server's failure, unless the command has already failed, most likely from the same cause.
func (a *app) closeSession(session *temporal.Session, err *error) {
	if closeErr := session.Close(); *err == nil && a.status == exitDone {
		*err = closeErr
	}
}
