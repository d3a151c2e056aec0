package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"overheard/guard"
	"overheard/guard/mcp"
	"overheard/guard/wire"
	"overheard/has"
	"overheard/internal/within"
	"overheard/report"
	"overheard/scan"
)

func (a *app) newScan() *cobra.Command {
	var o options
	var staged bool
	cmd := &cobra.Command{
		Use:   "scan [PATH...]",
		Short: "Check a project's files for credentials",
		Long: `Check the files in this folder, or under some paths, ignored ones such as .env
too. Dependencies and binaries are skipped. A value that an audit has seen reach
a model is marked.

Exit status: 0 no hit, 1 a hit, 2 failed, 3 something was not read.`,
		Example: `  overheard scan
  overheard scan --staged
  overheard scan --output scan.sarif`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			s, err := a.newSession(&o)
			dir, lost := os.Getwd()
			if err = cmp.Or(err, lost); err != nil {
				return err
			}
			scanner := scan.Scanner{Guard: guard.Reader(s.files), Origin: guard.Origin{Dir: dir, Projects: guard.AllExemptions}}
			look := scanner.Staged
			if s.inputs = paths; !staged {
				if look = scanner.Paths; len(paths) == 0 {
					paths = []string{"."}
				}
			}
			result, err := look(cmd.Context(), paths)
			if err != nil {
				return err
			}
			document, err := result.Report(s.files)
			if err == nil {
				err = s.print(document)
			}
			if len(result.Hits) > 0 {
				return cmp.Or(err, error(exitFound))
			} else if len(result.Unread) > 0 {
				return cmp.Or(err, error(exitIncomplete))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&staged, "staged", false, "check what is about to be committed, as git's index has it")
	o.addFormat(cmd, report.SARIF)
	o.addOutput(cmd)
	return cmd
}

func (a *app) newMCP() *cobra.Command {
	var folder string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve an agent tools that show no value",
		Long: `An MCP server over standard input and output, for the project in this folder. It has
safe_read, env_names, scan_file, scan_staged and has_secret. 'overheard guard install'
registers it.`,
		Args: noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.guarding(new(options))
			if err != nil {
				return err
			}
			server := mcp.Server{Files: s.files, Version: version}
			if server.Resident, err = wire.Here(); err != nil {
				return err
			}
			if folder, err = filepath.Abs(folder); err != nil {
				return err
			}
			if !within.Folder(guard.Resolve(s.home), guard.Resolve(folder)) {
				server.Root = guard.Resolve(folder)
			}
			if err := server.Serve(cmd.Context(), os.Stdin, a.stdout); err != nil {
				return errors.New("the client's messages are not MCP") // the parser's own error could quote them
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&folder, "project", ".", "the project's `FOLDER`")
	return cmd
}

func (a *app) newHas() *cobra.Command {
	var envFile string
	cmd := &cobra.Command{
		Use:   "has NAME",
		Short: "Say whether a secret is set, and nothing more",
		Long: `Print "set" or "unset". It looks in the environment, and then asks the secrets
manager that has_command names in the settings. An empty value is unset.

Exit status: 0 set, 1 unset, 2 failed.`,
		Example: `  overheard has GITHUB_TOKEN
  overheard has STRIPE_KEY --env .env`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("has takes one name")
			}
			s, err := a.newSession(new(options))
			if err = cmp.Or(has.CheckName(args[0]), err); err != nil {
				return err
			}
			var isSet bool
			if cmd.Flags().Changed("env") {
				isSet, err = has.InFile(envFile, args[0])
			} else {
				isSet, err = has.Anywhere(cmd.Context(), args[0], os.Environ(), s.settings.HasCommand)
			}
			if err != nil {
				return err
			} else if isSet {
				_, err = fmt.Fprintln(a.stdout, "set")
				return err
			}
			_, err = fmt.Fprintln(a.stdout, "unset")
			return cmp.Or(err, error(exitFound))
		},
	}
	cmd.Flags().StringVar(&envFile, "env", "", "look in this env `FILE` alone")
	return cmd
}
