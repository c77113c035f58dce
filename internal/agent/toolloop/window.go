package toolloop

import (
	"fmt"
	"slices"

	"github.com/nomarmy/nomarmy/internal/agent/model"
)

const forgotten = "[left out to save room: call the tool again if you need it]"

// fit shortens the conversation to the window: first old results go, then old
// turns, then the newest results, and never the brief. It frees more than it
// must, since each cut spoils the vendor's cache.
func (l *Loop) fit() error {
	room, size := l.window-l.outputRoom(), model.Estimate(l.request)
	if size <= room {
		return nil
	}
	messages := l.request.Messages
	forget := func(m model.Message, target int) {
		for i := 0; i < len(m.Results) && size > target; i++ {
			if saved := len(m.Results[i].Text) - len(forgotten); saved > 0 {
				m.Results[i].Text, size = forgotten, size-saved/3
			}
		}
	}
	for _, m := range messages[:len(messages)-1] {
		forget(m, room*2/3)
	}
	end := 1
	for crowded := size > room; crowded && size > room*2/3 && end+2 < len(messages); end += 2 {
		size -= model.Estimate(messages[end]) + model.Estimate(messages[end+1])
	}
	forget(messages[len(messages)-1], room)
	l.request.Messages = slices.Delete(messages, 1, end)
	l.Client.Rewritten(l.request.Messages)
	if model.Estimate(l.request) > room {
		return fmt.Errorf("the brief and the last turn do not fit a context window of %d tokens", l.window)
	}
	return nil
}
