import { X } from 'lucide-react';
import { createContext, type ReactNode, use, useCallback, useState } from 'react';

type Show = (title: string, content: ReactNode) => void;

const ToastContext = createContext<Show>(() => undefined);

/** Shows a message until it is dismissed, whatever page is opened meanwhile. */
export function useToast(): Show {
  return use(ToastContext);
}

let lastId = 0;

export function ToastProvider({ children }: { children: ReactNode }): ReactNode {
  const [toasts, setToasts] = useState<{ id: number; title: string; content: ReactNode }[]>([]);
  const show = useCallback<Show>((title, content) => {
    const id = ++lastId;
    setToasts((earlier) => [...earlier, { id, title, content }]);
  }, []);
  return (
    <ToastContext value={show}>
      {children}
      <div className="toasts stack tight" aria-live="polite">
        {toasts.map(({ id, title, content }) => (
          <section key={id} className="card card-body stack tight" aria-label={title}>
            <div className="row spread">
              <strong>{title}</strong>
              <button
                className="button borderless icon"
                aria-label="Dismiss"
                onClick={() => setToasts(toasts.filter((toast) => toast.id !== id))}
              >
                <X />
              </button>
            </div>
            {content}
          </section>
        ))}
      </div>
    </ToastContext>
  );
}
