// Starts the page.

import {connectButtons, connectPointer} from './controls.js';
import {part} from './dom.js';
import {connectKeys} from './keys.js';
import {setDark} from './palette.js';
import {Profile} from './profile.js';
import {connectSearchBox} from './search_box.js';
import {Viewer} from './viewer.js';

function startPage() {
  const profile = new Profile(JSON.parse(part('data').textContent ?? ''));
  const {title, facts, comparison} = profile.about;
  document.title = `${title} · cairn`;
  part('title').textContent = part('title').title = title;
  part('facts').textContent = part('facts').title = facts.join(' · ');
  if (comparison) {
    const {text, verdict} = comparison.whole;
    Object.assign(part('total-change'), {hidden: false, className: verdict, textContent: text});
  }

  const prefersDark = matchMedia('(prefers-color-scheme: dark)');
  setDark(prefersDark.matches);
  const viewer = new Viewer(profile);
  prefersDark.onchange = () => {
    setDark(prefersDark.matches);
    viewer.repaint();
  };
  connectPointer(viewer);
  connectButtons(viewer);
  connectSearchBox(viewer);
  connectKeys(viewer);
  part('graph').focus();
}

startPage();
