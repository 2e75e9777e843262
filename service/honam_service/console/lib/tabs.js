import { html } from "./preact.js";

/** A row of links, each a `title`, an `href` and whether it `isCurrent`. */
export const Tabs = ({ label, kind, links }) => html`
  <nav class=${kind} aria-label=${label}>
    ${links.map(
      ({ title, href, isCurrent }) =>
        html`<a key=${title} href=${href} aria-current=${isCurrent ? "page" : undefined}>${title}</a>`,
    )}
  </nav>
`;
