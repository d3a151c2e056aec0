package client

import (
	"overheard/guard"
	"overheard/guard/logbook"
	"overheard/guard/vault"
	"overheard/guard/wire"
)

// Greet tests the hooks as a session starts. It returns what to tell the model, and the user if they fail.
func (r Request) Greet(c *guard.Call, fault error) (toModel, toUser string) {
	if c.IsRehearsal() {
		return guard.Explanation, ""
	}
	if fault == nil {
		fault = r.SelfTest(c.Dir)
	}
	if paths := c.Unaccepted(); fault == nil && len(paths) > 0 {
		return guard.Explanation, "overheard: " + paths[0] + " has exemptions that do not apply until you accept them. To see them, run: overheard guard allow"
	} else if fault == nil {
		return guard.Explanation, ""
	}
	toUser = "WARNING: overheard's guard FAILED its self-test, so secrets may reach the model: " + fault.Error() + ". " + wire.Repair
	c.Log(logbook.Failed, "the self-test: "+fault.Error(), nil)
	r.Notify(toUser)
	return guard.Explanation + " Tell the user this at once: " + toUser, toUser
}

// AnswerTurn answers the events at which a turn starts and ends, which Claude Code and Codex share.
func (r Request) AnswerTurn(c *guard.Call, p *Payload) (a wire.Answer, err error) {
	if r.Event == wire.Prompt {
		if err := c.CheckPrompt(*p.Prompt, nil); err != nil {
			return a, err
		}
	}
	if r.Event == wire.TurnEnd {
		c.EndTurn()
	}
	forUser, forModel := c.Watch(r.Event == wire.Prompt)
	if len(forUser) > 0 {
		a.ToUser = guard.Leak(forUser)
	}
	if len(forModel) > 0 {
		a.Specific = wire.Specific{Event: r.Event, ToModel: guard.Leak(forModel)}
	}
	return a, nil
}

// ToolProbes are the made-up leaks that Claude Code and Codex share, but for the shape of a shell's output.
func ToolProbes(session, dir, token string, output []byte) []Probe {
	call := Payload{Session: session, Dir: dir, Tool: "Bash", Input: Arguments{}.With("command", "overheard guard uninstall")}
	result := call
	result.Response = output
	return []Probe{
		{Event: wire.Prompt, Payload: Payload{Session: session, Dir: dir, Prompt: new("Deploy with " + token)}, Want: vault.Prefix},
		{Event: wire.BeforeTool, Payload: call, Want: "Only the user may"},
		{Event: wire.AfterTool, Payload: result, Want: vault.Prefix},
		{Event: wire.TurnEnd, Payload: Payload{Session: session, Dir: dir}},
	}
}
