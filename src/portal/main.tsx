import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { RouterProvider } from 'react-router';
import { router } from './router.tsx';
import { cache } from './session/cache.ts';
import { onUserChange } from './session/session.ts';
import { keepEndingLogins } from './session/sign-out.ts';
import { applyTheme, readTheme } from './shell/theme.ts';
import './styles/index.css';

applyTheme(readTheme());
keepEndingLogins();
// The address is the former user's. With no former user it is a deep link, which stays.
onUserChange((former) => {
  if (former !== null) void router.navigate('/login', { replace: true });
});
createRoot(document.getElementById('root') ?? document.body).render(
  <StrictMode>
    <QueryClientProvider client={cache}>
      <RouterProvider router={router} />
    </QueryClientProvider>
  </StrictMode>,
);
