// Preact and htm, from ../vendor. Every value in an `html` template becomes text or a property, and never markup.
// htm drops a line break beside a tag or a value, so a space that falls there is written ${" "}.

export const { render } = globalThis.preact;
export const { useEffect, useId, useLayoutEffect, useRef, useState } = globalThis.preactHooks;
export const html = globalThis.htm.bind(globalThis.preact.h);

/** State that several components share. One that calls `use` is drawn again when it changes. */
export function createStore(initial) {
  let state = initial;
  const listeners = new Set();
  return {
    get: () => state,
    set(changes) {
      state = { ...state, ...changes };
      for (const listener of listeners) listener(state);
    },
    use() {
      const [, listener] = useState(state);
      useLayoutEffect(() => {
        listeners.add(listener);
        return () => listeners.delete(listener);
      }, []);
      return state;
    },
  };
}
