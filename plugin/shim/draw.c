/* Overlay drawing: with the draw suite where the host gives a context, and with OpenGL where not. */
#include "shim.h"

#include <stdlib.h>
#include <string.h>

enum { GL_LINE_STRIP = 3, GL_CURRENT_BIT = 1, GL_LINE_BIT = 4 };

static bool is_drawing(const Action *action) {
    return action->overlay && action->in && !action->request.broken && !strcmp(action->name, "OfxInteractActionDraw");
}

static void *suite_context(const Action *action) {
    void *context = NULL;
    if (host.draw) host.property->get_pointer(action->in, "OfxInteractPropDrawContext", 0, &context);
    return context;
}

static void take_color(Message *request, float color[4]) {
    for (int channel = 0; channel < 3; channel++) color[channel] = (float)take_real(request);
    color[3] = 1;
}

/* The shim links no OpenGL, because render nodes have none. */
static void draw_with_gl(const float *color, float width, const double *points, int count) {
    void (*push)(unsigned) = find_gl("glPushAttrib"), (*pop)(void) = find_gl("glPopAttrib");
    void (*begin)(unsigned) = find_gl("glBegin"), (*end)(void) = find_gl("glEnd");
    void (*set_color)(const float *) = find_gl("glColor4fv"), (*set_width)(float) = find_gl("glLineWidth");
    void (*vertex)(const double *) = find_gl("glVertex2dv");
    if (!push || !pop || !begin || !end || !set_color || !set_width || !vertex) return;
    push(GL_CURRENT_BIT | GL_LINE_BIT);
    set_color(color);
    set_width(width);
    begin(GL_LINE_STRIP);
    for (int at = 0; at < count; at++) vertex(points + 2 * at);
    end();
    pop();
}

/* red, green, blue, width, then x and y of each point. */
void call_draw_line(Action *action) {
    Message *request = &action->request;
    float color[4];
    take_color(request, color);
    float width = (float)take_real(request);
    double *points = malloc(request->size); /* A value takes more room in the message than here. */
    int count = 0;
    while (points && next_type(request)) points[count++] = take_real(request);
    if (count >= 4 && is_drawing(action)) {
        void *context = suite_context(action);
        if (context) {
            host.draw->set_color(context, color);
            host.draw->set_width(context, width);
            host.draw->draw(context, OFX_LINE_STRIP, points, count / 2);
        } else {
            draw_with_gl(color, width, points, count / 2);
        }
    }
    free(points);
}

/* red, green, blue, x, y, text. OpenGL has no text. */
void call_draw_text(Action *action) {
    float color[4];
    double point[2];
    take_color(&action->request, color);
    for (int axis = 0; axis < 2; axis++) point[axis] = take_real(&action->request);
    const char *text = take_text(&action->request);
    void *context = is_drawing(action) ? suite_context(action) : NULL;
    if (!context) return;
    host.draw->set_color(context, color);
    host.draw->draw_text(context, text, point, OFX_TEXT_LEFT_TOP);
}
