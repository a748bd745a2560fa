// A session's events, and the static callbacks through which C raises them.
#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Volley
{
    /// <param name="game">The newest predicted state, for a bot to look at.</param>
    /// <param name="input">Holds the seat's last input without its presses, and takes the next.</param>
    public delegate void InputHandler(IntPtr game, int seat, uint tick, Span<byte> input);

    public delegate void GameEventHandler(in GameEvent happened, uint tick, Certainty certainty);

    /// <param name="ticksLeft">Steps that remain in this update: draw between those with 1 and 0.</param>
    public delegate void SteppedHandler(IntPtr game, uint tick, uint ticksLeft);

    public delegate void ConfirmedHandler(uint tick, ulong hash);

    public sealed unsafe partial class Session
    {
        /// <summary>Asks for this player's input, once a tick.</summary>
        public event InputHandler? Input;

        /// <summary>Asks for each guest's input, and offline with a partner for every other seat's.</summary>
        public event InputHandler? PartnerInput;

        /// <summary>Tells of each of the game's events, and later of what became of it.</summary>
        public event GameEventHandler? Event;

        /// <summary>Follows each step, also those of a rollback.</summary>
        public event SteppedHandler? Stepped;

        /// <summary>A tick has run on final inputs.</summary>
        public event ConfirmedHandler? Confirmed;

        /// <summary>Gives each line that a sandboxed game prints, once and not again in a rollback.</summary>
        public event Action<string>? Printed;

        // IL2CPP can hand C only static methods. Being in static fields, these are never collected.
        static readonly Native.InputCallback InputCallback = OnInput;
        static readonly Native.OtherInputCallback OtherInputCallback = OnOtherInput;
        static readonly Native.EventCallback EventCallback = OnEvent;
        static readonly Native.SteppedCallback SteppedCallback = OnStepped;
        static readonly Native.ConfirmedCallback ConfirmedCallback = OnConfirmed;
        static readonly Native.PrintCallback PrintCallback = OnPrint;

        Native.Options WithCallbacks(Native.Options options)
        {
            options.User = GCHandle.ToIntPtr(self);
            options.Input = Marshal.GetFunctionPointerForDelegate(InputCallback);
            options.Event = Marshal.GetFunctionPointerForDelegate(EventCallback);
            options.Stepped = Marshal.GetFunctionPointerForDelegate(SteppedCallback);
            options.Confirmed = Marshal.GetFunctionPointerForDelegate(ConfirmedCallback);
            options.Print = Marshal.GetFunctionPointerForDelegate(PrintCallback);
            if (options.GuestCount > 0) options.OtherInput = Marshal.GetFunctionPointerForDelegate(OtherInputCallback);
            return options;
        }

        // Null while the session is being finalized.
        static Session? Find(IntPtr user) => (Session?)GCHandle.FromIntPtr(user).Target;

        [MonoPInvokeCallback(typeof(Native.InputCallback))]
        static void OnInput(IntPtr user, IntPtr game, uint tick, byte* input)
        {
            if (Find(user) is not Session owner) return;
            try { owner.Input?.Invoke(game, owner.Status.Seat, tick, new Span<byte>(input, owner.inputSize)); }
            catch (Exception exception) { owner.guard.Keep(exception); }
        }

        [MonoPInvokeCallback(typeof(Native.OtherInputCallback))]
        static void OnOtherInput(IntPtr user, IntPtr game, int seat, uint tick, byte* input)
        {
            if (Find(user) is not Session owner) return;
            try { owner.PartnerInput?.Invoke(game, seat, tick, new Span<byte>(input, owner.inputSize)); }
            catch (Exception exception) { owner.guard.Keep(exception); }
        }

        [MonoPInvokeCallback(typeof(Native.EventCallback))]
        static void OnEvent(IntPtr user, GameEvent* happened, uint tick, Certainty certainty)
        {
            if (Find(user) is not Session owner) return;
            try { owner.Event?.Invoke(in *happened, tick, certainty); }
            catch (Exception exception) { owner.guard.Keep(exception); }
        }

        [MonoPInvokeCallback(typeof(Native.SteppedCallback))]
        static void OnStepped(IntPtr user, IntPtr game, uint tick, uint ticksLeft)
        {
            if (Find(user) is not Session owner) return;
            try { owner.Stepped?.Invoke(game, tick, ticksLeft); }
            catch (Exception exception) { owner.guard.Keep(exception); }
        }

        [MonoPInvokeCallback(typeof(Native.ConfirmedCallback))]
        static void OnConfirmed(IntPtr user, uint tick, ulong hash)
        {
            if (Find(user) is not Session owner) return;
            try { owner.Confirmed?.Invoke(tick, hash); }
            catch (Exception exception) { owner.guard.Keep(exception); }
        }

        [MonoPInvokeCallback(typeof(Native.PrintCallback))]
        static void OnPrint(IntPtr user, IntPtr line)
        {
            if (Find(user) is not Session owner) return;
            try { owner.Printed?.Invoke(Marshal.PtrToStringUTF8(line)); }
            catch (Exception exception) { owner.guard.Keep(exception); }
        }
    }
}
