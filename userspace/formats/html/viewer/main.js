// Starts the page.

import {connectButtons, connectKeys, connectPointer} from './controls.js';
import {part} from './dom.js';
import {setDark} from './palette.js';
import {Profile} from './profile.js';
import {Viewer} from './viewer.js';

function startPage() {
  const profile = new Profile(JSON.parse(part('data').textContent ?? ''));
  const {title, facts} = profile.about;
  document.title = `${title} · cairn`;
  part('title').textContent = part('title').title = title;
  part('facts').textContent = facts.join(' · ');

  const prefersDark = matchMedia('(prefers-color-scheme: dark)');
  setDark(prefersDark.matches);
  const viewer = new Viewer(profile);
  prefersDark.onchange = () => {
    setDark(prefersDark.matches);
    viewer.repaint();
  };
  connectPointer(viewer);
  connectButtons(viewer);
  connectKeys(viewer);
  part('graph').focus();
}

startPage();
